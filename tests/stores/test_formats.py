"""A file of every format, as the code of its day wrote it, still opens."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from shared_core.stores.sqlite.schema import MIGRATIONS
from tests.chats import assistant, chat, text_of, user
from tests.stores.formats.write import SESSIONS, embed, opened, time_of

TRIP = SESSIONS["ada", "trip"]


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1), ids="format {}".format)
def path(request, tmp_path):
    sample = Path(__file__).with_name("formats") / f"{request.param}.db.gz"
    (tmp_path / "chat.db").write_bytes(gzip.decompress(sample.read_bytes()))
    return tmp_path / "chat.db"


@pytest.fixture
def window(path):
    with opened(path, "ada", "trip") as window:
        yield window


def test_the_sample_uses_every_table(path):
    with closing(sqlite3.connect(path)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        empty = [name for (name,) in tables if not connection.execute(f"SELECT 1 FROM {name}").fetchall()]
    assert tables and not empty


def test_every_history_is_whole(path):
    for key, messages in SESSIONS.items():
        with opened(path, *key) as window:
            history = window.history()
        assert history == messages
        assert [(m.seq, m.created_at) for m in history] == [
            (n + 1, time_of(n + 1)) for n in range(len(history))
        ]


def test_search_finds_packed_and_plain_messages_of_one_user(window):
    assert window.search("walrus")[0].message == TRIP[3]
    assert window.search("heron")[0].message == TRIP[-4]
    assert window.search("locker") == []


def test_the_stored_vectors_are_used(path):
    embedded = []
    with opened(
        path, "ada", "trip", embeddings=lambda texts: embedded.extend(texts) or embed(texts)
    ) as window:
        assert window.search("velo")[0].message.text == "My bicycle is green."
    assert not any("bicycle" in text for text in embedded)


def test_every_checkpoint_can_be_read(window):
    compactions = window.compactions()
    assert len(compactions) > 16
    for compaction in compactions:
        assert "peanuts" in text_of(window.prompt_at(compaction))


def test_a_retry_is_still_known(window):
    assert window.add(TRIP[3]).seq == 4


def test_the_conversation_goes_on(window):
    question = user("What colour is my bicycle?")
    prompt = text_of(window.build([question]))
    assert "My bicycle is green." in prompt and "peanuts" in prompt
    window.add_many([question, assistant("Green."), *chat(100)])
    assert window.build().tokens <= 1500
    assert window.history()[: len(TRIP)] == TRIP
    assert window.search("walrus")[0].message == TRIP[3]
