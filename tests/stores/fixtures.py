"""Import `store` into a test module to run its tests on every store."""

from datetime import datetime, timedelta, timezone

import pytest

from shared_core.messages import Message
from shared_core.records import Checkpoint, Compaction, Entry, SessionKey, SummaryItem
from shared_core.stores import MemoryStore, PostgresStore, SQLiteStore
from tests.postgres_server import fresh_name

KEY = SessionKey("ada", "trip")
START = datetime(2025, 3, 1, 9, tzinfo=timezone.utc)


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def store(request, tmp_path):
    if request.param == "postgres":
        opened = PostgresStore(request.getfixturevalue("postgres").url(), schema=fresh_name())
    else:
        opened = MemoryStore() if request.param == "memory" else SQLiteStore(tmp_path / "store.db")
    yield opened
    opened.close()


def entry(text, role="user", **fields):
    return Entry(Message(role, text, **fields), 7, "test")


def chat(first, last):
    """Entries `first` to `last`. Each has its own number, and every third is about a walrus."""
    return [
        entry(f"parcel {n} " + "walrus" * (n % 3 == 0), created_at=START + timedelta(minutes=n))
        for n in range(first, last + 1)
    ]


def texts(entries):
    return [each.message.content for each in entries]


def checkpoint(number):
    summary = (
        SummaryItem(f"Fact {number} \ud83d", "sentence", 1, 2, "user", 0.25, 4),
        SummaryItem("B12", "value", 2, 2, "gate", expires=START),
    )
    event = Compaction(number, START, "budget", "recent", 9, 4, 900, 400, {"kept": [1, 2], "pair": (1, 2)})
    return Checkpoint(number, 9, 5, (1, 4), (entry("cut", seq=4),), summary, "abc", event, {"tries": [1]})
