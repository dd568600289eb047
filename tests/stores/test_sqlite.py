"""The file: its format, its faults, and the processes that share it."""

import copy
import gc
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from shared_core.errors import StoreError
from shared_core.stores import MemoryStore, SQLiteStore
from shared_core.stores.sql import index, pages
from shared_core.stores.sql.session import MESSAGES
from shared_core.stores.sql.store import _find
from shared_core.stores.sqlite import schema
from shared_core.text.postings import field_term, terms_of
from tests.stores.fixtures import KEY, chat, checkpoint, entry, texts

PRELUDE = """
import os, sys
from shared_core.errors import StoreError
from shared_core.messages import Message
from shared_core.records import Entry, SessionKey
from shared_core.stores import SQLiteStore
store = SQLiteStore(sys.argv[1])
def add(text):
    store.append(SessionKey("ada", "trip"), [Entry(Message("user", text), 1, "test")])
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "chat.db"


def start(script, *arguments):
    command = [sys.executable, "-c", PRELUDE + script, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def filled(path, count=300):
    with closing(SQLiteStore(path)) as store:
        head, _ = store.append(KEY, chat(1, count))
        store.commit(KEY, checkpoint(1), head.epoch)
        return store.head(KEY)


def files(path):
    return [file.name for file in path.parent.iterdir()]


def test_a_reopened_file_has_everything(path):
    head = filled(path)
    store = SQLiteStore(path, durable=True)
    assert (store.head(KEY), store.read(KEY), store.checkpoint(KEY, 1)) == (head, chat(1, 300), checkpoint(1))
    assert sql(path, "PRAGMA user_version") == [(1,)]
    assert sql(path, "PRAGMA journal_mode") == [("wal",)]


def test_postings_are_those_of_the_store_in_memory(path):
    log = chat(1, 1000)
    terms = {field_term("sitting"), *(term for each in log[::90] for term in terms_of(each.message))}
    stores = SQLiteStore(path), MemoryStore()
    for store in stores:
        store.append(KEY, log)
    assert stores[0].lookup(KEY, terms) == stores[1].lookup(KEY, terms)


def test_an_index_page_holds_a_term_of_any_frequency():
    postings = {b"common": b"1234" * 20_000, b"seldom": b"5678"}
    page = pages.write_page(postings)
    assert dict(pages.read_page(page)) == postings
    assert dict(pages.find_in_page(page, [b"seldom", b"monsel"])) == {b"seldom": b"5678"}


def test_a_long_log_has_few_plain_rows_and_few_segments(path):
    store = SQLiteStore(path)
    for first in range(1, 3000, 100):
        store.append(KEY, chat(first, first + 99))
    assert sql(path, "SELECT COUNT(*) FROM messages")[0][0] < 160
    assert sql(path, "SELECT COUNT(*) FROM segments")[0][0] < 10
    assert sql(path, "SELECT MAX(last_seq - first_seq + 1) FROM message_blocks") == [(64,)]


def test_the_format_can_lose_one_packed_message_with_its_postings(path):
    filled(path)
    store = SQLiteStore(path)
    with store._writing(KEY) as db:
        for part in (MESSAGES, index):
            part.remove(_find(db, KEY).scope, 99, 99)
    assert store.read(KEY) == chat(1, 98) + chat(100, 300)
    assert [each.seq for each in store.fetch(KEY, [98, 99, 100])] == [98, 100]
    postings = store.lookup(KEY, terms_of(chat(99, 99)[0].message))["trip"].postings
    assert {posting >> 8 for found in postings.values() for posting in found} == set(range(1, 301)) - {99}


def test_the_last_close_removes_the_journal_and_a_later_call_reopens(path):
    first = SQLiteStore(path)
    second = copy.deepcopy(first)
    first.append(KEY, chat(1, 3))
    first.close()
    first.close()
    assert "chat.db-wal" in files(path)
    second.close()
    assert files(path) == ["chat.db"]
    assert first.read(KEY) == chat(1, 3)


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="counts descriptors in /proc")
def test_stores_share_a_connection_that_goes_when_they_are_dropped(path):
    def descriptors():
        return [fd for fd in os.scandir("/proc/self/fd") if os.path.realpath(fd) == str(path.resolve())]

    stores = [SQLiteStore(path) for _ in range(30)]
    assert len(descriptors()) == 1
    del stores
    gc.collect()
    assert descriptors() == []


@posix
def test_a_store_opened_after_the_file_was_deleted_starts_afresh(path):
    old = SQLiteStore(path)
    old.append(KEY, chat(1, 3))
    for name in files(path):
        (path.parent / name).unlink()
    assert SQLiteStore(path).read(KEY) == []


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("Dear diary. " * 100), "not a ctxwin store"),
        (lambda path: sql(path, "CREATE TABLE orders (id)"), "another program's database"),
        (lambda path: (filled(path), sql(path, "PRAGMA user_version = 99")), "format 99.*Upgrade"),
        (lambda path: (filled(path), os.truncate(path, 6000)), "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(path, spoil, cause):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=cause):
        SQLiteStore(path)
    assert (path.read_bytes(), files(path)) == (before, ["chat.db"])


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(StoreError, match=r"nowhere.*folder that exists"):
        SQLiteStore(tmp_path / "nowhere" / "chat.db")


@pytest.mark.parametrize("table", ["messages", "message_blocks", "checkpoints", "events", "postings"])
def test_a_damaged_record_is_reported(path, table):
    filled(path)
    sql(path, f"UPDATE {table} SET data = substr(data, 2)")
    store = SQLiteStore(path)
    with pytest.raises(StoreError, match="damaged"):
        store.read(KEY), store.checkpoint(KEY, 1), store.events(KEY), store.lookup(KEY, range(9))


def test_a_locked_file_can_be_read_and_refuses_a_write_until_it_is_free(path):
    filled(path, 2)
    store = SQLiteStore(path, timeout=0.01)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="locked"):
            store.append(KEY, [entry("refused")])
        assert store.read(KEY) == chat(1, 2)
    assert store.append(KEY, [entry("taken")])[0].seq == 3


def test_a_failed_migration_leaves_the_old_format(path, monkeypatch):
    def broken(connection):
        connection.execute("DROP TABLE messages")
        connection.execute("SELECT nonsense")

    filled(path)
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, broken])
        with pytest.raises(StoreError, match="nonsense"):
            SQLiteStore(path)
    assert SQLiteStore(path).read(KEY) == chat(1, 300)


@posix
def test_a_write_that_finds_no_room_changes_nothing(path):
    filled(path)
    script = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
try:
    add(os.urandom(300_000).hex())
except StoreError as error:
    print(error)
add("small")
"""
    assert "space" in start(script, path).communicate()[0]
    assert texts(SQLiteStore(path).read(KEY)) == [*texts(chat(1, 300)), "small"]


def assert_in_order(path, names, count):
    log = texts(SQLiteStore(path).read(KEY))
    for name in names:
        assert [text for text in log if text[0] == name] == [f"{name} {n}" for n in range(count)]


def test_processes_that_create_and_write_one_file_lose_nothing(path):
    writers = [start("for n in range(100): add(f'{sys.argv[2]} {n}')", path, name) for name in "abc"]
    assert [(writer.communicate()[0], writer.returncode) for writer in writers] == [("", 0)] * 3
    assert_in_order(path, "abc", 100)


@posix
def test_a_store_works_on_both_sides_of_a_fork(path):
    script = """
add("before")
child = os.fork()
for n in range(100):
    add(f"{'p' if child else 'c'} {n}")
store.close()
if child:
    print(os.waitpid(child, 0)[1])
"""
    assert start(script, path).communicate()[0] == "0\n"
    assert_in_order(path, "pc", 100)


def test_a_killed_writer_loses_nothing_that_it_acknowledged(path):
    with start("for n in range(10**6): add(f'k {n}'); print(n, flush=True)", path) as writer:
        for _ in range(158):
            writer.stdout.readline()
        writer.kill()
        acknowledged = 158 + writer.stdout.read().count("\n")
    stored = SQLiteStore(path).head(KEY).messages
    assert stored - acknowledged in (0, 1)
    assert_in_order(path, "k", stored)
