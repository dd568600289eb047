"""Records to and from plain JSON data, without loss. Fields at their default are left out.

The readers are for what the writers wrote: they skip a message's validation, and raise `StoreError` for
data of the wrong shape.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from shared_core.errors import StoreError
from shared_core.frozen import EMPTY, thaw
from shared_core.messages import ROLES, Message, ToolCall
from shared_core.records import Checkpoint, Compaction, Entry, Head, SummaryItem
from shared_core.stores.summary_fields import OPTIONAL, upgraded
from shared_core.stores.values import time_from_json, time_to_json, value_from_json, value_to_json

P = ParamSpec("P")
T = TypeVar("T")

_ROLES = {role: role for role in ROLES}
_BLANK = dict(Message("assistant").__dict__)
_SCALAR_FIELDS = ("content", "tool_call_id", "name", "id", "reasoning_tokens", "seq")
_TRUTHY_FIELDS = ("pinned", "metadata", "extra", "native")
_PLAIN_FIELDS = frozenset(_SCALAR_FIELDS + _TRUTHY_FIELDS)
_ITEM_FIELDS = ("text", "kind", "first", "last", "label", "score", "tokens", "expires")
_EVENT_FIELDS = ("cause", "strategy", "messages_before", "messages_after", "tokens_before", "tokens_after")


def damaged(cause: str) -> StoreError:
    return StoreError(f"A stored record is damaged ({cause}). Restore the store from a backup.")


def _checked(read: Callable[P, T]) -> Callable[P, T]:
    @wraps(read)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return read(*args, **kwargs)
        except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            # The error's own text could quote the message.
            raise damaged(f"{type(error).__name__} in {read.__name__}") from None

    return checked


def message_to_json(message: Message) -> dict[str, Any]:
    fields = message.__dict__
    data: dict[str, Any] = {"role": message.role}
    for name in _SCALAR_FIELDS:
        if fields[name] is not None:
            data[name] = value_to_json(fields[name])
    for name in _TRUTHY_FIELDS:
        if fields[name]:
            data[name] = value_to_json(fields[name])
    if message.tool_calls:
        data["calls"] = [value_to_json([c.id, c.name, c.arguments, c.extra]) for c in message.tool_calls]
    if message.created_at is not None:
        data["time"] = time_to_json(message.created_at)
    return data


def entry_to_json(entry: Entry) -> list[Any]:
    return [entry.tokens, value_to_json(entry.counter), message_to_json(entry.message)]


@_checked
def entry_from_json(data: Sequence[Any], seq: int | None = None) -> Entry:
    """The entry, numbered `seq` if it was written with no number."""
    tokens, counter, message = data
    return Entry(_message(message, seq), tokens, value_from_json(counter))


def compaction_to_json(event: Compaction) -> list[Any]:
    figures = [value_to_json(getattr(event, name)) for name in _EVENT_FIELDS]
    return [event.number, time_to_json(event.time), *figures, value_to_json(event.details)]


@_checked
def compaction_from_json(data: Sequence[Any]) -> Compaction:
    number, time, *figures, details = data
    named = dict(zip(_EVENT_FIELDS, map(value_from_json, figures), strict=True))
    return Compaction(number, time_from_json(time), **named, details=thaw(value_from_json(details)))


def checkpoint_to_json(checkpoint: Checkpoint) -> dict[str, Any]:
    return {
        "number": checkpoint.number,
        "at": checkpoint.at,
        "upto": checkpoint.upto,
        "survivors": list(checkpoint.survivors),
        "edits": [entry_to_json(entry) for entry in checkpoint.edits],
        "summary": _summary_to_json(checkpoint.summary),
        "fingerprint": value_to_json(checkpoint.fingerprint),
        "event": compaction_to_json(checkpoint.event),
        "state": value_to_json(checkpoint.state),
    }


@_checked
def checkpoint_from_json(data: Mapping[str, Any]) -> Checkpoint:
    return Checkpoint(
        number=data["number"],
        at=data["at"],
        upto=data["upto"],
        survivors=tuple(data["survivors"]),
        edits=tuple(entry_from_json(entry) for entry in data["edits"]),
        summary=_summary_from_json(data["summary"]),
        fingerprint=value_from_json(data["fingerprint"]),
        event=compaction_from_json(data["event"]),
        state=thaw(value_from_json(data["state"])),
    )


def _summary_to_json(items: Sequence[SummaryItem]) -> dict[str, Any]:
    # By column, so that the texts compress against the last checkpoint's even when the scores moved.
    used = [name for name, default in OPTIONAL.items() if any(getattr(i, name) != default for i in items)]
    columns = {name: [value_to_json(getattr(i, name)) for i in items] for name in (*_ITEM_FIELDS, *used)}
    return {**columns, "format": 2}


def _summary_from_json(data: Mapping[str, Any]) -> tuple[SummaryItem, ...]:
    names = [*_ITEM_FIELDS, *(name for name in OPTIONAL if name in data)]
    rows = zip(*(value_from_json(data[name]) for name in names), strict=True)
    items = tuple(SummaryItem(**dict(zip(names, row, strict=True))) for row in rows)
    return items if "format" in data else upgraded(items)


def head_to_json(head: Head) -> list[Any]:
    time = head.time and time_to_json(head.time)
    return [head.seq, head.messages, head.tokens, head.epoch, head.checkpoint, time, list(head.pins)]


@_checked
def head_from_json(data: Sequence[Any]) -> Head:
    seq, messages, tokens, epoch, checkpoint, time, pins = data
    return Head(seq, messages, tokens, epoch, checkpoint, time and time_from_json(time), tuple(pins))


def _message(data: Mapping[str, Any], seq: int | None) -> Message:
    message = object.__new__(Message)
    fields = message.__dict__
    fields.update(_BLANK, role=_ROLES[data["role"]], seq=seq)
    for name, value in data.items():
        if name in _PLAIN_FIELDS:
            fields[name] = value if type(value) is str else value_from_json(value)
        elif name == "time":
            fields["created_at"] = time_from_json(value)
        elif name == "calls":
            fields["tool_calls"] = tuple(_call(*value_from_json(call)) for call in value)
        elif name != "role":
            raise KeyError(name)
    return message


def _call(id: str, name: str, arguments: str, extra: Mapping[str, Any]) -> ToolCall:
    call = object.__new__(ToolCall)
    call.__dict__.update(id=id, name=name, arguments=arguments, extra=extra or EMPTY)
    return call
