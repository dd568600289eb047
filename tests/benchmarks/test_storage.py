import os
import sqlite3
import time
from contextlib import closing

import pytest

from benchmarks import databases
from benchmarks.data import Data
from benchmarks.suite import storage
from shared_core import ContextWindow
from tests import postgres_server

SMALL = storage.Scale(short=40, long=320, neighbours=3, turns=2, untimed=1)


def test_filling_stores_the_chat_and_its_neighbours_and_counts_their_text(tmp_path):
    url = databases.SQLiteFiles(tmp_path).create()
    text = storage.fill(url, 90, neighbours=7)
    with ContextWindow(store=url) as window:
        users = ["user", *(f"user {n}" for n in range(7))]
        logs = [window.for_session("chat", user_id=user).history() for user in users]
    assert [len(log) for log in logs] == [90, *[10] * 7]
    assert text == sum(len(message.text) for log in logs for message in log)


def test_a_files_size_includes_its_journal_and_no_other_file(tmp_path):
    files = databases.SQLiteFiles(tmp_path)
    url = files.create()
    (tmp_path / "10.db").write_bytes(b"another")
    with closing(sqlite3.connect(tmp_path / "0.db")) as connection:
        connection.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (x)")
        assert files.size(url) == sum(
            os.path.getsize(tmp_path / f"0.db{end}") for end in ("", "-wal", "-shm")
        )


def test_calls_take_turns_and_the_first_laps_are_not_timed(monkeypatch):
    spent = []
    slow_start = iter([100, 1, 3])
    monkeypatch.setattr(time, "perf_counter", lambda: sum(spent))
    means = storage.interleaved([lambda: spent.append(next(slow_start)), lambda: spent.append(5)], SMALL)
    assert means == [2, 5]
    assert [set(spent[n : n + 2]) for n in (0, 2, 4)] == [{100, 5}, {1, 5}, {3, 5}]


def test_ratios_are_to_the_first_column():
    assert storage.ratios([0.002, 0.005]) == ["2.00 ms (1.00×)", "5.00 ms (2.50×)"]


def test_with_no_server_it_measures_sqlite_and_says_what_it_skipped(monkeypatch):
    monkeypatch.setattr(postgres_server, "binaries", lambda: None)
    *tables, note = storage.run(Data(None), SMALL)
    assert [list(table.rows) for table in tables] == [["ctxwin on SQLite"]] * 3
    assert "Skipped PostgreSQL" in note


@pytest.mark.skipif(bool(postgres_server.missing()), reason=str(postgres_server.missing()))
def test_it_measures_postgresql_on_a_server_of_its_own():
    turns, past, sizes, note = storage.run(Data(None), SMALL)
    assert turns.columns[-1] == "40 messages beside 3 sessions"
    assert len(past.rows["ctxwin on PostgreSQL"]) == 3
    assert all(float(cell) > 1 for cell in sizes.rows["ctxwin on PostgreSQL"])
    assert "Skipped" not in note
