"""A database of format 1 is read as it is, and indexed again by the first write."""

import gzip
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from shared_core import StoreError
from shared_core.records import SessionKey
from shared_core.stores import MemoryStore, open_store
from shared_core.stores.base import Contents
from shared_core.stores.postgres import schema as postgres_schema
from shared_core.stores.sql import reindex
from shared_core.stores.sql.store import _TABLES
from shared_core.stores.sqlite import schema as sqlite_schema
from shared_core.text.index.postings import postings_of, terms_of
from tests.promises.samples import DATA, USERS
from tests.stores.fixtures import KEY, entry, texts

posix = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL and file modes")
LONG = SessionKey(USERS["long"], "long")
SQLITE = gzip.decompress((DATA / "chat.db.gz").read_bytes())


class Old:
    """A copy of a database that 424c18c wrote."""

    def __init__(self, address, postgres=None, name=None):
        self.address, self._postgres, self._name = address, postgres, name

    def sql(self, statement):
        if self._postgres:
            with self._postgres.connect(self._name) as connection:
                connection.execute("SET search_path = ctxwin")
                cursor = connection.execute(statement)
                return cursor.fetchall() if cursor.description else []
        with closing(sqlite3.connect(self.address, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    def format(self):
        return self.sql("SELECT version FROM ctxwin_format" if self._postgres else "PRAGMA user_version")[0][
            0
        ]

    def rows(self, *, index=True):
        tables = [name for name in _TABLES if index or name not in ("segments", "postings", "messages")]
        found = {name: sorted(self.sql(f"SELECT * FROM {name}")) for name in tables}
        return found | {"recent": sorted(self.sql("SELECT owner, session, seq, data FROM messages"))}


@pytest.fixture(params=["sqlite", "postgres"])
def old(request, tmp_path):
    if request.param == "sqlite":
        (tmp_path / "chat.db").write_bytes(SQLITE)
        return Old(str(tmp_path / "chat.db"))
    postgres = request.getfixturevalue("postgres")
    name = postgres.create_database()
    postgres.run(gzip.decompress((DATA / "postgres.sql.gz").read_bytes()).decode(), name)
    return Old(postgres.url(name), postgres, name)


@pytest.fixture
def store(old):
    with closing(open_store(old.address)) as store:
        yield store


def assert_indexed(store):
    """Each session has the postings that a new store gives its messages."""
    sessions = store.sessions()
    assert sessions
    for info in sessions:
        key, fresh = SessionKey(info.user_id, info.session_id), MemoryStore()
        log = store.read(key)
        fresh.restore(key, Contents(store.head(key).seq, log))
        messages = [each.message for each in log]
        terms = postings_of(messages, list(map(terms_of, messages)), None)
        assert store.lookup(key, terms) == fresh.lookup(key, terms), key


def started(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_reading_and_searching_change_nothing(old):
    before = old.rows()
    with closing(open_store(old.address)) as store:
        assert_indexed(store)
    assert (old.format(), old.rows()) == (1, before)


@pytest.mark.parametrize(
    "command", [["status"], ["compact", "--dry-run", "--policy", "hybrid"]], ids=" ".join
)
def test_a_command_that_writes_nothing_does_not_migrate(old, command, tmp_path):
    before = old.rows()
    where = ["--store", old.address, "--session", LONG.session_id, "--user", LONG.user_id]
    script = "import sys; from shared_core.cli import main; sys.exit(main())"
    home = os.environ | {"CTXWIN_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script, *command, *where], check=True, env=home)
    assert (old.format(), old.rows()) == (1, before)


@pytest.mark.parametrize("small_steps", [False, True])
def test_an_upgrade_changes_only_the_index(old, store, monkeypatch, small_steps):
    if small_steps:
        monkeypatch.setattr(reindex, "_BATCH_BYTES", 2000)
        monkeypatch.setattr(reindex, "_SESSIONS_AT_ONCE", 2)
    before = old.rows(index=False)
    store.upgrade()
    assert (old.format(), old.rows(index=False)) == (2, before)
    monkeypatch.delattr(reindex, "lookup")
    assert_indexed(store)


def test_the_first_write_migrates(old, store):
    store.append(LONG, [entry("One more radish.")])
    assert old.format() == 2
    assert_indexed(store)


@pytest.mark.parametrize("table", ["messages", "message_blocks"])
def test_a_damaged_session_does_not_stop_the_migration(old, store, table):
    ((session,),) = old.sql("SELECT session FROM message_blocks ORDER BY last_seq DESC LIMIT 1")
    old.sql(f"UPDATE {table} SET data = substr(data, 2) WHERE session = {session}")
    store.upgrade()
    with pytest.raises(StoreError, match="damaged"):
        store.read(LONG)
    assert store.lookup(LONG, [1]) and store.drop(LONG)
    assert_indexed(store)


@posix
def test_a_kill_during_the_migration_leaves_format_1_whole(old):
    script = """
import itertools, os, signal, sys
from shared_core.stores import open_store
from shared_core.stores.postgres import transaction
from shared_core.stores.sql import reindex

def die_at(count, calls=itertools.count(1), terms_of=reindex.terms_of):
    return lambda message: os.kill(os.getpid(), signal.SIGKILL) if next(calls) == count else terms_of(message)

store = open_store(sys.argv[1])
transaction._HELD = 1
if sys.argv[1].endswith(".db"):
    store._database._connection.execute("PRAGMA cache_size = 1")  # So that changes reach the disk.
reindex.terms_of = die_at(int(sys.argv[2]))
store.upgrade()
"""
    before = old.rows()
    with closing(open_store(old.address)) as store:
        total = sum(info.messages for info in store.sessions())
    for count in (total // 2, total):
        with started(script, old.address, count) as process:
            assert process.wait() == -signal.SIGKILL
        assert (old.format(), old.rows()) == (1, before)
    with closing(store):
        store.upgrade()
        assert_indexed(store)


def test_of_several_processes_that_write_at_once_one_migrates(old, store):
    script = """
import sys
from shared_core.stores import open_store
from shared_core.stores.sql import index
from tests.stores.fixtures import KEY, entry

cleared, clear = [], index.clear
index.clear = lambda scope: cleared.append(clear(scope))
store = open_store(sys.argv[1])
print(flush=True)
sys.stdin.read()
store.append(KEY, [entry(sys.argv[2])])
print(bool(cleared))
"""
    processes = [started(script, old.address, name) for name in "abc"]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    migrated = []
    for process in processes:
        with process:
            migrated.append(process.stdout.read().strip())
    assert sorted(migrated) == ["False", "False", "True"]
    assert sorted(texts(store.read(KEY))) == ["a", "b", "c"]
    assert_indexed(store)


def test_a_release_that_knows_only_format_1_stops_at_the_upgrade(old, monkeypatch):
    for schema in (sqlite_schema, postgres_schema):
        monkeypatch.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:1])
    with closing(open_store(old.address)) as running:
        assert running.read(LONG)
        script = "import sys; from shared_core.stores import open_store; open_store(sys.argv[1]).upgrade()"
        subprocess.run([sys.executable, "-c", script, old.address], check=True)
        before = old.rows()
        for call in (
            lambda: running.append(LONG, [entry("late")]),
            lambda: running.lookup(LONG, [1]),
            lambda: running.drop(LONG),
        ):
            with pytest.raises(StoreError, match="Upgrade ctxwin"):
                call()
    with pytest.raises(StoreError, match=r"format 2.*Upgrade ctxwin"):
        open_store(old.address)
    assert old.rows() == before


@pytest.mark.parametrize("old", ["postgres"], indirect=True)
def test_a_read_only_connection_searches_format_1(old):
    store = open_store(f"{old.address}&options=-cdefault_transaction_read_only%3Don")
    assert_indexed(store)
    with pytest.raises(StoreError, match="is read-only"):
        store.upgrade()


@posix
def test_a_read_only_file_of_format_1_is_searched():
    script = """
import os, sys
from shared_core import ContextWindow, StoreError

warm = ContextWindow()  # Loads the code while it can be read.
warm.add({"role": "user", "content": "A ferry booking."})
warm.search("ferry booking")
if os.getuid() == 0:
    os.setuid(65534)
window = ContextWindow(store=sys.argv[1], user_id=sys.argv[2], session_id="long")
print(1 in [hit.message.seq for hit in window.search("ferry booking")])
try:
    window.store.upgrade()
except StoreError as error:
    print(error)
"""
    # Only their owner can enter pytest's folders.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chat.db")
        path.write_bytes(SQLITE)
        path.chmod(0o444)
        path.parent.chmod(0o777)
        with started(script, path, LONG.user_id) as process:
            found, refusal = process.stdout.read().splitlines()
        assert found == "True" and "is read-only" in refusal
        assert path.read_bytes() == SQLITE
