"""A SQLite file that cannot be used gives a StoreError with the cause, and stays as it was."""

import os
import pickle
import random
import sqlite3
import subprocess
import sys
import tempfile
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from shared_core import ContextWindow, SQLiteStore, StoreError
from shared_core.stores.sqlite import database, schema
from tests.chats import chat, user

posix = pytest.mark.skipif(os.name != "posix", reason="needs resource limits and file modes")
TEXTS = [message["content"] for message in chat(100)]
CHILD = """
import os, resource, sys
from shared_core import ContextWindow, StoreError
from tests.chats import user

def attempt(call, *arguments):
    try:
        call(*arguments)
    except StoreError as error:
        print(error)
"""


def opened(store):
    return ContextWindow(store=store, max_tokens=1500)


def texts(store):
    with opened(store) as window:
        return [message.text for message in window.history()]


def sql(path, statement, *parameters):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement, parameters).fetchall()


def run(script, path):
    done = subprocess.run([sys.executable, "-c", CHILD + script, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "chat.db"
    with opened(path) as window:
        window.add_many(chat(100))
        window.build()
    return path.read_bytes()


@pytest.fixture
def path(tmp_path, original):
    (tmp_path / "chat.db").write_bytes(original)
    return tmp_path / "chat.db"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("Dear diary. " * 100), "not a ctxwin store"),
        (lambda path: (path.unlink(), sql(path, "CREATE TABLE orders (id)")), "another program's database"),
        (lambda path: sql(path, "PRAGMA user_version = 99"), "format 99.*Upgrade"),
        (lambda path: os.truncate(path, 6000), "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(path, spoil, cause):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=cause):
        opened(path)
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, ["chat.db"])


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(StoreError, match=r"nowhere.*folder that exists"):
        opened(tmp_path / "nowhere" / "chat.db")


def test_an_open_window_stops_once_another_process_upgrades_the_file(path):
    with opened(path) as window:
        sql(path, "PRAGMA user_version = 99")
        with pytest.raises(StoreError, match="format 99"):
            window.add(user())
    sql(path, "PRAGMA user_version = 2")
    assert texts(path) == TEXTS


def test_a_failed_migration_leaves_the_old_format(path, original, monkeypatch):
    def broken(db):
        db.run("SELECT nonsense", ())

    steps = [*schema.MIGRATIONS, lambda db: db.run("DROP TABLE messages", ()), broken]
    monkeypatch.setattr(schema, "MIGRATIONS", steps)
    with pytest.raises(StoreError, match="nonsense"), closing(SQLiteStore(path)) as store:
        store.upgrade()
    assert path.read_bytes() == original


def test_a_migration_runs_once(path, monkeypatch):
    steps = [*schema.MIGRATIONS, lambda db: db.run("CREATE TABLE notes (id)", ())]
    monkeypatch.setattr(schema, "MIGRATIONS", steps)
    for _ in range(2):
        SQLiteStore(path).upgrade()
    assert texts(path) == TEXTS
    assert sql(path, "PRAGMA user_version") == [(len(steps),)]


@posix
def test_a_write_that_finds_no_room_changes_nothing_and_a_smaller_one_goes_in(path):
    script = """
window = ContextWindow(store=sys.argv[1])
window.build()
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
attempt(window.add_many, [user("first"), user(os.urandom(300_000).hex())])
window.add(user("small"))
"""
    assert "space" in run(script, path)
    assert texts(path) == [*TEXTS, "small"]


def test_a_full_disk_is_named_and_the_window_recovers(path):
    with opened(path) as window:
        before = window.build().messages
        connection = window.store._database._connection
        connection.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="disk is full"):
            window.add_many(chat(400))
        assert window.build().messages == before
        connection.execute("PRAGMA max_page_count = 100000")
        assert window.add_many(chat(400))[0].seq == 201


@posix
@pytest.mark.parametrize("folder_mode", [0o777, 0o555], ids=["file", "folder too"])
def test_a_read_only_file_refuses_a_write(original, folder_mode):
    script = """
ContextWindow().add(user())  # Loads the code while it can be read.
if os.getuid() == 0:
    os.setuid(65534)
attempt(lambda: ContextWindow(store=sys.argv[1]).add(user()))
"""
    # Only their owner can enter pytest's folders.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chat.db")
        path.write_bytes(original)
        path.chmod(0o444)
        path.parent.chmod(folder_mode)
        assert "is read-only" in run(script, path)
        assert path.read_bytes() == original


def test_a_locked_file_can_be_read_and_refuses_a_write_until_it_is_free(path):
    store = SQLiteStore(path, timeout=0.01)
    with closing(store), closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match=r"locked.*timeout"):
            opened(store).add(user("refused"))
        assert texts(store) == TEXTS
        other.execute("ROLLBACK")
        assert opened(store).add(user("taken")).seq == 201


def test_readers_go_on_while_a_write_waits_for_another_process(path, monkeypatch):
    begin, waiting = database._begin_writing, threading.Event()
    monkeypatch.setattr(database, "_begin_writing", lambda connection: (waiting.set(), begin(connection)))
    with opened(path) as window, ThreadPoolExecutor(1) as pool:
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            write = pool.submit(window.add, user())
            assert waiting.wait(60)
            assert texts(path) == TEXTS
            assert not write.done()
        assert write.result().seq == 201


def everything(path):
    with opened(path) as window:
        hits = [hit.message for hit in window.search(" ".join(TEXTS[:9]))]
        return window.history(), window.compactions(), window.build().messages, hits


@pytest.mark.parametrize(
    "column",
    [
        "sessions.head",
        "messages.data",
        "messages.postings",
        "message_blocks.data",
        "checkpoints.data",
        "events.data",
        "postings.data",
    ],
)
def test_a_damaged_record_is_reported(path, column):
    table, name = column.split(".")
    sql(path, f"UPDATE {table} SET {name} = substr({name}, 2)")
    before = path.read_bytes()
    with pytest.raises(StoreError, match=r"damaged.*backup"):
        everything(path)
    assert path.read_bytes() == before


def test_a_flipped_bit_gives_a_store_error_or_no_other_error(tmp_path, original):
    dice, refused = random.Random(4), 0
    used = [place for place, byte in enumerate(original) if byte]
    for attempt in range(40):
        spoilt = bytearray(original)
        spoilt[dice.choice(used)] ^= 1 << dice.randrange(8)
        path = tmp_path / f"{attempt}.db"
        path.write_bytes(spoilt)
        try:
            history = everything(path)[0]
        except StoreError:
            refused += 1
        else:
            assert {message.text for message in history} <= set(TEXTS)
    assert refused > 10


class Marker:
    """Makes a folder if it is unpickled."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_stored_pickle_or_class_name_is_never_acted_on(path):
    mark = path.parent / "mark"
    named = b'[1,"test",{"role":"user","metadata":{"a":{"$":"tabnanny.NannyNag","v":[]}}}]'
    for record in (pickle.dumps(Marker(mark)), named):
        sql(path, "UPDATE messages SET data = ?", record + zlib.crc32(record).to_bytes(4, "little"))
        with pytest.raises(StoreError, match="damaged"):
            texts(path)
    assert not mark.exists()
    assert "tabnanny" not in sys.modules
