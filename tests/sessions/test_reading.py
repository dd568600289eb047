"""Files as people save them, and files that are wrong."""

import gzip
import io
import json
import pickle

import pytest

from shared_core import MemoryStore
from shared_core.sessions import SessionFileError, Sessions
from tests.sessions.samples import edited, exported, small_store

TEXT = exported(small_store())
LINES = TEXT.splitlines(keepends=True)


def restored(data):
    store = MemoryStore()
    Sessions(store).restore(io.BytesIO(data) if isinstance(data, bytes) else io.StringIO(data))
    return exported(store)


def refusal(data):
    sessions = Sessions(MemoryStore())
    with pytest.raises(SessionFileError) as caught:
        sessions.restore(io.BytesIO(data if isinstance(data, bytes) else data.encode()))
    assert sessions.list() == []
    return caught.value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", None])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n\n\t\n"])
def test_any_unicode_encoding_and_line_ending_is_read(encoding, ending):
    text = (ending + TEXT.replace("\n", ending)).rstrip()
    assert restored(text.encode(encoding) if encoding else "\ufeff" + text) == TEXT


def test_exports_can_be_joined_end_to_end():
    parts = [exported(small_store(), user_id=user).encode("utf-8-sig") for user in (None, "nobody", "ada")]
    assert restored(b"".join(parts)) == TEXT


def test_a_long_line_a_time_in_z_and_a_count_with_a_point_are_read():
    text = edited(5, content="é" * 300_000, created_at="2025-03-01T09:01:00Z", tokens=7.0)
    assert restored(text.encode()) == TEXT.replace("parcel 1 ", "é" * 300_000)


@pytest.mark.parametrize(
    ("number", "changes", "cause"),
    [
        (1, {"version": 3}, "version 3, and this ctxwin reads up to 2"),
        (1, {"format": ...}, "not a ctxwin export"),
        (2, {"session_id": ""}, "session_id must be"),
        (2, {"user_id": ...}, "user_id is missing"),
        (2, {"messages": 2}, "announces 2 messages, and 1 follow"),
        (4, {"user_id": None, "session_id": "solo"}, "also on line 2"),
        (5, {"role": "robot"}, "role must be one of"),
        (5, {"content": 7}, "content must be"),
        (5, {"counter": None}, "counter must be a string, not null"),
        (5, {"tokens": -1}, "tokens must be from 0"),
        (5, {"tokens": True}, "tokens must be a whole number, not bool"),
        (5, {"created_at": "01/02/2024"}, "created_at must be an ISO 8601"),
        (5, {"pined": True}, "'pined' is not a field"),
        (5, {"metadata": {"$": "pickle", "v": "gAQ="}}, "metadata holds a"),
        (5, {"tool_calls": [{"id": "a"}]}, "tool_calls[0].name is missing"),
        (5, {"type": "note"}, "type must be"),
        (6, {"seq": 1}, "1 follows 1"),
        (13, {"seq": 10}, "above the session's last_seq of 9"),
        (14, {"number": 2}, "where checkpoint 1 should"),
        (14, {"upto": 50}, "upto is 50"),
        (14, {"survivors": ["1"]}, "survivors must be"),
        (14, {"state": {"summary_tokens": "9"}}, "state.summary_tokens must be a number"),
        (15, {"time": None}, "time must be"),
        (16, {"sessions": 3}, "had 3 sessions, and has 2"),
    ],
)
def test_a_bad_field_is_reported_with_its_line_and_nothing_is_stored(number, changes, cause):
    error = refusal(edited(number, **changes))
    assert error.line == number
    assert str(error).startswith(f"line {number}: ")
    assert cause in str(error)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "is empty"),
        ("".join(LINES[:3]), "line 3: the file stops here"),
        (TEXT[:-9], "line 16: this is not JSON"),
        (TEXT + LINES[4], "line 17: only another export"),
        (LINES[0] + LINES[2], "line 2: this message has no session"),
        (LINES[0] + "[1]", "line 2: each line must be a JSON object"),
        (LINES[0] + "[" * 100_000, "line 2: the JSON is nested too deeply"),
        (TEXT.replace('"seq": 2,', '"seq": 2, "seq": 2,'), "line 6: an object has the same key twice"),
        (TEXT.encode("cp1252", "ignore"), "line 3: byte 0xfc is not valid UTF-8"),
        (gzip.compress(TEXT.encode()), "gzip"),
        (pickle.dumps({"a": 1}), "line 1: byte 0x80"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_refused_with_its_cause(data, cause):
    assert cause in str(refusal(data))


@pytest.mark.parametrize("number", [1, 4, 5, 14, 15, 16])
def test_a_wrong_type_in_any_field_is_a_typed_error(number):
    for name in json.loads(LINES[number - 1]).keys() - {"type"}:
        for wrong in ([[]], {"$": []}, 1.5):
            assert refusal(edited(number, **{name: wrong})).line == number
