"""Converts records to and from the lines of an export.

Unlike the stores' own codec, this names every field for a person to read, and trusts nothing that it reads.
"""

from collections.abc import Mapping
from typing import Any

from shared_core.frozen import EMPTY, thaw
from shared_core.messages import Message, ToolCall
from shared_core.records import Checkpoint, Compaction, Entry, SummaryItem
from shared_core.sessions.errors import SessionFileError
from shared_core.sessions.fields import Fields
from shared_core.stores.summary_fields import OPTIONAL, upgraded
from shared_core.stores.values import time_to_json, value_to_json
from shared_core.text.index.postings import MAX_SEQ

FORMAT, VERSION = "ctxwin-sessions", 2

_LABELS = ("tool_call_id", "name", "id")
_MAPPINGS = ("metadata", "extra", "native")
_FIGURES = ("messages_before", "messages_after", "tokens_before", "tokens_after")
# The engine does arithmetic on these, so a wrong type would fail every later prompt.
_STATE_NUMBERS = ("budget", "lead", "recall_tokens", "summary_cap", "summary_tokens", "tool_seq")


def entry_line(entry: Entry) -> dict[str, Any]:
    message = entry.message
    line = _named(message, "seq", "role", "content")
    if message.tool_calls:
        line["tool_calls"] = [
            _named(call, "id", "name", "arguments", *["extra"] * bool(call.extra))
            for call in message.tool_calls
        ]
    line |= _named(message, *[name for name in _LABELS if getattr(message, name) is not None])
    line |= _named(message, *[name for name in ("pinned", *_MAPPINGS) if getattr(message, name)])
    if message.created_at:
        line["created_at"] = time_to_json(message.created_at)
    return line | _named(entry, "tokens", "counter")


def read_entry(fields: Fields) -> Entry:
    message = Message(
        fields.text("role"),
        fields.value("content"),
        tool_calls=[_read_call(call) for call in fields.objects("tool_calls")] or (),
        created_at=fields.time("created_at"),
        pinned=fields.value("pinned", bool, "true or false", False),
        seq=fields.count("seq", 1, MAX_SEQ),
        **{name: fields.text(name, None) for name in _LABELS},
        **{name: _mapping(fields, name) for name in _MAPPINGS},
    )
    entry = Entry(message, fields.count("tokens"), fields.text("counter"))
    fields.finish()
    return entry


def event_line(event: Compaction) -> dict[str, Any]:
    line = {"number": event.number, "time": time_to_json(event.time)}
    return line | _named(event, "cause", "strategy", *_FIGURES, "details")


def read_event(fields: Fields) -> Compaction:
    event = Compaction(
        fields.count("number"),
        fields.time("time", required=True),
        fields.text("cause"),
        fields.text("strategy"),
        **{name: fields.count(name) for name in _FIGURES},
        details=thaw(_mapping(fields, "details")),
    )
    fields.finish()
    return event


def checkpoint_line(checkpoint: Checkpoint) -> dict[str, Any]:
    return _named(checkpoint, "number", "at", "upto") | {
        "survivors": list(checkpoint.survivors),
        "summary": [_item_line(item) for item in checkpoint.summary],
        "edits": [entry_line(entry) for entry in checkpoint.edits],
        "event": event_line(checkpoint.event),
        **_named(checkpoint, "fingerprint", "state"),
    }


def read_checkpoint(fields: Fields, version: int) -> Checkpoint:
    survivors = tuple(fields.value("survivors", list, "a list"))
    if not all(type(seq) is int and 0 < seq <= MAX_SEQ for seq in survivors):
        raise SessionFileError("survivors must be a list of message numbers.")
    state = thaw(_mapping(fields, "state"))
    for name in _STATE_NUMBERS:
        if type(state.get(name, 0)) not in (int, float):
            raise SessionFileError(f"state.{name} must be a number.")
    summary = tuple(map(_read_item, fields.objects("summary")))
    checkpoint = Checkpoint(
        number=fields.count("number", 1),
        at=fields.count("at", 0, MAX_SEQ),
        upto=fields.count("upto", 0, MAX_SEQ),
        survivors=survivors,
        edits=tuple(map(read_entry, fields.objects("edits"))),
        summary=upgraded(summary) if version == 1 else summary,
        fingerprint=fields.text("fingerprint"),
        event=read_event(fields.nested("event")),
        state=state,
    )
    fields.finish()
    return checkpoint


def _named(record: object, *names: str) -> dict[str, Any]:
    return {name: value_to_json(getattr(record, name)) for name in names}


def _mapping(fields: Fields, name: str) -> Any:
    return fields.value(name, Mapping, "an object", EMPTY)


def _read_call(fields: Fields) -> ToolCall:
    call = ToolCall(
        fields.text("id"), fields.text("name"), fields.text("arguments"), _mapping(fields, "extra")
    )
    fields.finish()
    return call


def _item_line(item: SummaryItem) -> dict[str, Any]:
    line = _named(item, "text", "kind", "first", "last", "label", "score", "tokens")
    line |= _named(item, *(name for name, default in OPTIONAL.items() if getattr(item, name) != default))
    times = {"time": item.time, "expires": item.expires}
    return line | {name: time_to_json(time) for name, time in times.items() if time}


def _read_item(fields: Fields) -> SummaryItem:
    item = SummaryItem(
        fields.text("text"),
        fields.text("kind"),
        fields.count("first"),
        fields.count("last"),
        fields.text("label"),
        fields.value("score", int | float, "a number"),
        fields.count("tokens"),
        fields.time("expires"),
        time=fields.time("time"),
        key=fields.text("key", ""),
        shorter=tuple(map(str, fields.value("shorter", list | tuple, "a list", ()))),
        calls=fields.value("calls", int, "a whole number", 0),
        failures=fields.value("failures", int, "a whole number", 0),
        lasting=fields.value("lasting", bool, "true or false", False),
        shared=fields.value("shared", bool, "true or false", False),
        amends=fields.text("amends", ""),
    )
    fields.finish()
    return item
