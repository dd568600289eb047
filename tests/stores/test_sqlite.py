"""The file: its layout, and the connection that a process holds to it."""

import copy
import gc
import os
import sqlite3
import threading
from contextlib import closing

import pytest

from shared_core import ContextWindow, InvalidOptionError
from shared_core.stores import MemoryStore, SQLiteStore
from shared_core.stores.sql import index, pages
from shared_core.stores.sql.session import MESSAGES
from shared_core.stores.sql.store import _find
from shared_core.stores.sqlite import demand
from shared_core.text.index.postings import SEQ_SHIFT, field_term, terms_of
from tests.stores.fixtures import KEY, chat, checkpoint

posix = pytest.mark.skipif(os.name != "posix", reason="deletes a file that is open")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "chat.db"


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
    assert sql(path, "PRAGMA user_version") == [(2,)]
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
    assert {posting >> SEQ_SHIFT for found in postings.values() for posting in found} == set(
        range(1, 301)
    ) - {99}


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


@pytest.mark.parametrize("option", [{"scrub": "no"}, {"durable": 1}, {"timeout": -1}])
def test_a_bad_option_is_named(path, option):
    with pytest.raises(InvalidOptionError, match=next(iter(option))):
        SQLiteStore(path, **option)


@pytest.mark.parametrize(("durable", "level"), [(False, 1), (True, 2)])
def test_a_durable_store_flushes_each_write_though_it_shares_a_connection(path, durable, level):
    store, other = SQLiteStore(path, durable=durable), SQLiteStore(path, durable=not durable)
    other.append(KEY, chat(1, 1))
    with store._writing(KEY) as db:
        assert db.run("PRAGMA synchronous", ()) == [(level,)]


def test_a_run_of_requests_keeps_the_file_open_until_it_ends(path, monkeypatch):
    connect, connections, quiet = sqlite3.connect, [], threading.Event()
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connections.append(a) or connect(*a, **k))
    monkeypatch.setattr(demand, "QUIET", 600)
    monkeypatch.setattr(demand, "wait", lambda: quiet.wait(60))
    others = set(threading.enumerate())
    for n in range(60):
        with ContextWindow(store=path) as window:
            window.add({"role": "user", "content": f"Request {n}."})
    assert len(connections) == 17
    (keeper,) = set(threading.enumerate()) - others
    quiet.set()
    keeper.join(60)
    assert files(path) == ["chat.db"]
    assert len(window.history()) == 60
