import dataclasses
import json
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from shared_core.errors import StoreError
from shared_core.messages import Message, ToolCall
from shared_core.stores import codec
from tests.stores.fixtures import START, checkpoint

TEXT = st.text(st.sampled_from("a$v\0\n\ud83d\ude00😀张"), max_size=4)
ZONES = st.sampled_from([None, timezone.utc, timezone(timedelta(hours=5.5)), ZoneInfo("Europe/Paris")])
SCALARS = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), TEXT, st.binary(), st.dates(), st.uuids()),
    *(st.decimals(allow_nan=False), st.datetimes(timezones=ZONES)),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(TEXT | SCALARS, inner),
    max_leaves=8,
)


def carried(data):
    text = json.dumps(data, allow_nan=False, ensure_ascii=False).encode()
    assert json.loads(text) == data
    return json.loads(text)


def message_from(data):
    return codec.entry_from_json([1, "counter", data]).message


def round_trip(message):
    return message_from(carried(codec.message_to_json(message)))


@given(VALUES)
@example({"$": "bytes", "v": "AA=="})
@example([float("nan"), -0.0, 2**200, {1: 1, None: 2}])
@example(datetime(2025, 10, 26, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris")))
def test_any_value_keeps_its_type_and_content(value):
    assert repr(round_trip(Message("user", "x", metadata={"k": value})).metadata["k"]) == repr(value)


def test_every_field_of_a_message_is_kept():
    fields = {
        "role": "assistant",
        "content": [{"type": "text", "text": "hi"}],
        "tool_calls": (ToolCall("a", "f", "{\0", {"signature": b"s"}),),
        "tool_call_id": "",
        "name": "Ada",
        "id": "m\ud800",
        "created_at": START,
        "pinned": True,
        "metadata": {"a": 1},
        "extra": {"b": None},
        "native": {"langchain": {"c": []}},
        "reasoning_tokens": 7,
        "seq": 5,
    }
    assert set(fields) == {field.name for field in dataclasses.fields(Message)}
    assert vars(round_trip(Message(**fields))) == fields


def test_a_loaded_message_is_read_only():
    with pytest.raises(TypeError, match="read-only"):
        round_trip(Message("user", "x", metadata={"a": [1]})).metadata["a"].append(2)


def test_a_checkpoint_is_kept_whole():
    for original in (checkpoint(3), dataclasses.replace(checkpoint(3), summary=(), edits=(), state={})):
        assert codec.checkpoint_from_json(carried(codec.checkpoint_to_json(original))) == original


def test_a_zone_that_this_machine_lacks_keeps_the_instant():
    data = {"role": "user", "content": "x", "time": ["2025-03-01T11:00:00+02:00", "Mars/Olympus", 0]}
    assert message_from(data).created_at == START


@pytest.mark.parametrize(
    "data",
    [None, {}, {"role": "secret"}, {"role": "user", "secret": 1}, {"role": "user", "id": {"$": "secret"}}],
)
def test_data_of_the_wrong_shape_is_refused_without_being_quoted(data):
    with pytest.raises(StoreError, match="damaged") as caught:
        message_from(data)
    assert "secret" not in str(caught.value)
