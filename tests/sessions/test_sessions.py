"""Listing, forgetting and moving sessions."""

import asyncio
import io
import json
import os
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from shared_core import InvalidOptionError, MemoryStore, SQLiteStore, StoreError
from shared_core.records import SessionKey
from shared_core.sessions import SessionFileError, Sessions
from tests.chats import Recorder, assistant, calls, chat, result, system, talk, text_of, user, window
from tests.sessions.samples import exported, small_store
from tests.stores import fixtures
from tests.stores.fixtures import KEY, entry, store, texts  # noqa: F401

# ruff: noqa: F811

SECRET = user("The vault code is zanzibar7731.")
QUESTION = [user("What is the vault code?")]


def names(infos):
    return [(info.user_id, info.session_id) for info in infos]


def populate(store):
    for key in [(None, "a"), ("ada", "a"), ("ada", "b"), ("bo", "a")]:
        store.append(SessionKey(*key), [entry("hello")])
    return Sessions(store)


@pytest.mark.parametrize("outward", [True, False], ids=["from", "to"])
def test_a_moved_session_has_the_same_history_prompt_and_search(store, outward):
    source, target = (store, MemoryStore()) if outward else (MemoryStore(), store)
    summarizer = Recorder()
    old = window(store=source, user_id="ada", summarizer=summarizer)
    old.add_many([system(), user("Drop me."), SECRET, calls("c"), result("c"), user("Keep.", pinned=True)])
    old.forget(2)
    talk(old, chat(90))
    prompt, paid = old.build(QUESTION), len(summarizer.prompts)
    assert paid > 1
    assert Sessions(target).restore(io.StringIO(exported(source))) == source.sessions()
    new = window(store=target, user_id="ada", summarizer=summarizer)
    assert new.build(QUESTION).to_openai() == prompt.to_openai()
    assert len(summarizer.prompts) == paid
    assert [(m, m.seq, m.created_at) for m in new.history()] == [
        (m, m.seq, m.created_at) for m in old.history()
    ]
    assert new.search("vault code")[0].message.seq == 3
    assert exported(target) == exported(source)


def test_awkward_data_survives_the_file(tmp_path):
    time = datetime(2024, 10, 27, 1, 30, tzinfo=ZoneInfo("Europe/London"), fold=1)
    data = {"$": 1, 2: (b"\xff", Decimal("1.10")), "big": 2**80, "inf": float("inf"), "when": time}
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{"}, "signature": "c2ln"}
    old = window(session_id="../\ud800\n", user_id="\0")
    old.add(user("\ud800 \0 \x1b[2J \x9b \u2028 \ufeff\r", metadata=data, created_at=time, name="", id="x"))
    old.add(assistant(None, tool_calls=[call], refusal=None))
    old.add(assistant([{"type": "thinking", "thinking": "hm", "signature": "EqQB=="}]))
    Sessions(old.store).export(tmp_path / "out.jsonl")
    new = window(session_id="../\ud800\n", user_id="\0")
    Sessions(new.store).restore(tmp_path / "out.jsonl")
    assert new.history() == old.history()
    assert repr(new.history()[0].created_at) == repr(time)


def test_the_file_is_readable_json_with_one_record_a_line():
    text = exported(small_store())
    lines = [json.loads(line) for line in text.splitlines()]
    kinds = ["header", "session", "message", "session", *["message"] * 9, "checkpoint", "event", "end"]
    assert [line["type"] for line in lines] == kinds
    assert lines[4] == {
        "type": "message",
        "seq": 1,
        "role": "user",
        "content": "parcel 1 ",
        "created_at": "2025-03-01T09:01:00+00:00",
        "tokens": 7,
        "counter": "test",
    }
    assert "Grüße, 世界 😀" in text


def test_a_stream_in_a_narrow_encoding_gets_escapes():
    file, target = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True), MemoryStore()
    Sessions(small_store()).export(file)
    Sessions(target).restore(io.BytesIO(file.buffer.getvalue()))
    assert exported(target) == exported(small_store())


def test_listing_and_export_take_all_users_one_user_or_no_user():
    sessions = populate(MemoryStore())
    assert len(sessions.list()) == 4
    assert names(sessions.list("ada")) == [("ada", "a"), ("ada", "b")]
    assert names(sessions.list(None)) == names(sessions.export(io.BytesIO(), user_id=None)) == [(None, "a")]
    assert names(sessions.export(io.BytesIO(), session_id="b")) == [("ada", "b")]
    assert names(sessions.export(io.BytesIO(), user_id="bo", session_id="a")) == [("bo", "a")]


def test_no_user_never_means_every_user_when_forgetting():
    sessions = populate(MemoryStore())
    for missing in (None, "", ...):
        with pytest.raises(InvalidOptionError, match="user_id must be"):
            sessions.forget_user(missing)
    with pytest.raises(InvalidOptionError, match="user_id must be"):
        sessions.forget("a", ...)
    assert (sessions.forget("a"), sessions.forget("a"), sessions.forget("b")) == (True, False, False)
    assert sessions.forget_user("ada") == 2
    assert names(sessions.list()) == [("bo", "a")]


def test_a_forgotten_session_leaves_the_prompts_of_windows_that_are_open(store):
    first = window(store=store, user_id="ada", session_id="one", long_term=True)
    second = first.for_session("two", "ada")
    talk(first, [SECRET, assistant(), *chat(30)])
    assert all("zanzibar" in text_of(each.build(QUESTION)) for each in (first, second))
    assert Sessions(store).forget("one", "ada")
    for each in (first, second):
        assert "zanzibar" not in text_of(each.build(QUESTION))
        assert each.search("vault code") == []


def test_a_forgotten_user_is_in_no_byte_of_the_file(tmp_path):
    with window(store=tmp_path / "chat.db", user_id="quentin", session_id="divorce") as subject:
        talk(subject, [SECRET, assistant(), *chat(20)])
        with Sessions(tmp_path / "chat.db") as sessions:
            assert sessions.forget_user("quentin") == 1
        data = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert [word for word in (b"zanzibar", b"quentin", b"divorce") if word in data] == []


@pytest.mark.parametrize("prefix", ["", "sqlite:///"])
def test_only_a_sound_restore_creates_a_missing_file(tmp_path, prefix):
    with Sessions(f"{prefix}{tmp_path / 'chat.db'}") as sessions:
        for call in (
            sessions.list,
            lambda: sessions.forget_user("a"),
            lambda: sessions.export(tmp_path / "o"),
        ):
            with pytest.raises(StoreError, match=r"no store at .*chat\.db"):
                call()
        with pytest.raises(SessionFileError):
            sessions.restore(io.StringIO("nonsense"))
        assert os.listdir(tmp_path) == []
        sessions.restore(io.StringIO(exported(small_store())))
        assert len(sessions.list()) == 2


def test_a_session_that_exists_is_refused_skipped_or_replaced():
    text, target = exported(small_store()), MemoryStore()
    target.append(KEY, [entry("mine")])
    sessions = Sessions(target)
    with pytest.raises(SessionFileError, match=r"line 4: session 'trip' of user 'ada' is in the store"):
        sessions.restore(io.StringIO(text))
    assert names(sessions.list()) == [KEY]
    assert names(sessions.restore(io.StringIO(text), if_exists="skip")) == [(None, "solo")]
    assert texts(target.read(KEY)) == ["mine"]
    sessions.restore(io.StringIO(text), if_exists="replace")
    assert exported(target) == text
    with pytest.raises(InvalidOptionError, match="if_exists"):
        sessions.restore(io.StringIO(text), if_exists=True)


class Busy(MemoryStore):
    """Lets another writer in after each read."""

    def __init__(self, *interruptions):
        super().__init__()
        self.interruptions = list(interruptions)
        self.append(KEY, fixtures.chat(1, 600))

    def read(self, *args):
        found = super().read(*args)
        if self.interruptions:
            self.interruptions.pop()(self)
        return found


def forget_two(store):
    store.remove(KEY, store.head(KEY), [1, 600], checkpoint=0)


@pytest.mark.parametrize(
    ("interruption", "expected"),
    [
        (lambda store: store.append(KEY, [entry("late")]), range(1, 601)),
        (forget_two, range(2, 600)),
        (lambda store: store.drop(KEY), ()),
    ],
)
def test_an_export_holds_one_state_of_a_session_that_is_changing(interruption, expected):
    target = MemoryStore()
    Sessions(target).restore(io.StringIO(exported(Busy(interruption))))
    assert [each.seq for each in target.read(KEY)] == list(expected)


def test_a_failed_export_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_text("old")
    with pytest.raises(StoreError, match="rewritten during each"):
        Sessions(Busy(*[forget_two] * 99)).export(path)
    assert (os.listdir(tmp_path), path.read_text()) == (["out.jsonl"], "old")


def test_a_file_that_cannot_be_used_is_refused_by_name(tmp_path):
    opened = SQLiteStore(tmp_path / "chat.db")
    sessions = populate(opened)
    with pytest.raises(InvalidOptionError, match="the store itself"):
        sessions.export(tmp_path / "chat.db")
    for call in (sessions.export, sessions.restore):
        for path in (tmp_path, tmp_path / "missing" / "out.jsonl"):
            with pytest.raises(SessionFileError, match=r"cannot be (read|written)"):
                call(path)
        with pytest.raises(InvalidOptionError, match="a path or an open file, not int"):
            call(7)
    assert len(sessions.list()) == 4
    opened.close()


def test_the_async_twins_move_and_forget(tmp_path):
    async def move():
        await Sessions(small_store()).aexport(tmp_path / "out.jsonl")
        async with Sessions(tmp_path / "chat.db") as sessions:
            await sessions.arestore(tmp_path / "out.jsonl")
            return await sessions.aforget("solo"), await sessions.aforget_user("ada"), await sessions.alist()

    assert asyncio.run(move()) == (True, 1, [])
