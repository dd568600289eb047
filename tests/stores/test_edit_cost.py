"""What an edit costs on SQLite, by the statements that it runs and the rows that it writes."""

import sqlite3
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from shared_core import ContextWindow, CtxwinWarning, SQLiteStore
from shared_core.hosts.returned_prompt import set_history
from shared_core.hosts.thread_fitter import ThreadFitter
from shared_core.providers.reader import read_all
from shared_core.records import SessionKey
from shared_core.stores.sqlite import upkeep
from tests.chats import chat, system, user
from tests.stores.test_erasure import SECRET, on_disk, store  # noqa: F401

# ruff: noqa: F811

KEY = SessionKey(None, "default")


@contextmanager
def measured(store):
    connection, statements, work = store._database._connection, [], SimpleNamespace()
    before = connection.total_changes
    connection.set_trace_callback(statements.append)
    yield work
    connection.set_trace_callback(None)
    work.rows, work.vacuums = connection.total_changes - before, statements.count("VACUUM")


@pytest.fixture
def window(store):
    return ContextWindow(store=store, max_tokens=1500)


def test_a_rewind_writes_the_rows_of_its_turn(store, window):
    window.add_many([*chat(1000), user(f"The code is {SECRET}.")])
    with measured(store) as work:
        window.rewind()
    assert (work.vacuums, work.rows) == (0, 2)
    assert SECRET not in on_disk(store)


@pytest.mark.parametrize("host", ["thread", "memory"])
@pytest.mark.parametrize("edit", ["system message", "tail"])
def test_following_a_list_writes_what_changed(store, window, host, edit):
    fitter, body = ThreadFitter({"max_tokens": 1500}, store), chat(1000)

    def follow(text):
        changed = [system(text), *body] if edit == "system message" else [*body, user(text), user("Well?")]
        changed = read_all(changed)
        if host == "thread":
            fitter.mirror(KEY, changed)
        else:
            set_history(window, changed)
        return [message.text for message in changed]

    follow(f"The code is {SECRET}.")
    with measured(store) as work:
        texts = follow("It is noon.")
    assert work.vacuums == 0 and work.rows <= 6
    assert [message.text for message in window.history()] == texts
    assert SECRET not in on_disk(store)


def test_a_rewind_does_not_wait_for_a_reader_and_the_next_write_empties_the_journal(tmp_path):
    with closing(SQLiteStore(tmp_path / "chat.db", timeout=86_400)) as patient:
        window = ContextWindow(store=patient)
        window.add(user(f"The code is {SECRET}."))
        with closing(sqlite3.connect(patient.path, isolation_level=None)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT COUNT(*) FROM messages").fetchall()
            assert len(window.rewind()) == 1
        window.add(user())
        assert SECRET not in on_disk(patient)


def test_the_file_is_rewritten_only_if_something_was_deleted(store, window):
    window.add_many(chat(3))
    empty = window.for_session("empty")
    with measured(store) as work:
        window.forget(99)
        window.replace([*window.history(), user()])
        empty.clear()
        empty.clear(compactions=True)
        store.drop_user("nobody")
        store.remove(KEY, window.head(), [99], checkpoint=0)
    assert work.vacuums == 0
    for deletion in (
        lambda: window.forget(7),
        lambda: window.replace([user("Changed."), *window.history()[1:]]),
        window.clear,
        lambda: store.drop(KEY),
    ):
        with measured(store) as work:
            deletion()
        assert work.vacuums == 1


def test_dropping_again_finishes_a_rewrite_that_was_cut_short(store, window, monkeypatch):
    def no_room(connection):
        raise sqlite3.OperationalError("database or disk is full")

    window.add(user())
    with monkeypatch.context() as patch, pytest.warns(CtxwinWarning, match="disk is full"):
        patch.setattr(upkeep, "rewrite", no_room)
        store.drop(KEY)
    for expected in (1, 0):
        with measured(store) as work:
            assert not store.drop(KEY)
        assert work.vacuums == expected
