"""Collects a conversation's messages while they are read, with helpers that the dialects share."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.messages import Message, ToolCall
from shared_core.providers.reader import NATIVE
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.file_state import Reading

_TIME_KEYS = ("created_at", "timestamp", "create_time", "createdAt", "created", "datetime", "date", "time")


class Draft:
    """A conversation being read. It pairs tool results with their calls, and removes repeated ids."""

    def __init__(self, reading: Reading) -> None:
        self.messages: list[Message] = []
        self.place = ""
        """The position in the file of the message being read."""
        self._reading = reading
        self._ids: set[str] = set()
        self._unanswered: list[ToolCall] = []
        self._made_up = 0

    def note(self, what: str) -> None:
        """Record, for a warning, that something was skipped or changed at the current position."""
        self._reading.note(what, self.place)

    def take_time(self, data: dict[str, Any]) -> Any:
        """Remove the time stamp from `data`, and return it."""
        key = next((key for key in _TIME_KEYS if data.get(key) is not None), "")
        value = data.pop(key) if key else None
        if key == "date" and isinstance(data.get("time"), str):
            value = f"{value} {data.pop('time')}"
        return self.time(value)

    def time(self, value: object) -> Any:
        """Parse the time stamp `value`. None if it is empty or has no date."""
        return self._reading.time(value, self.place)

    def conversation(self, place: str, id: str, title: str = "") -> Conversation:
        """The finished `Conversation`."""
        return Conversation(tuple(self.messages), place=place, id=id, title=title)

    def add(self, message: Message) -> None:
        """Append `message`, keeping track of the calls that still need a result."""
        # A store takes a repeated id for a retry, and would drop the message.
        if message.id in self._ids:
            message = replace(message, id=None)
        elif message.id is not None:
            self._ids.add(message.id)
        if message.role == "tool":
            ids = [call.id for call in self._unanswered]
            if message.tool_call_id in ids:
                del self._unanswered[ids.index(message.tool_call_id)]
        else:
            self._unanswered = list(message.tool_calls)
        self.messages.append(message)

    def add_call(self, call: ToolCall, **fields: Any) -> None:
        """Add `call` to the last message if that is the assistant's, or else as a new assistant message."""
        if self.messages and (last := self.messages[-1]).role == "assistant":
            self.messages[-1] = replace(last, tool_calls=(*last.tool_calls, call))
            self._unanswered.append(call)
        else:
            self.add(Message("assistant", tool_calls=[call], **fields))

    def add_result(
        self, content: Any, name: str | None = None, call_id: object = None, **fields: Any
    ) -> None:
        """Add a result whose call id may be missing or unknown.

        It answers the open call with that id, or else the oldest, preferring one of the same `name`.
        """
        calls = (
            [call for call in self._unanswered if call.id == call_id]
            or [call for call in self._unanswered if call.name == name]
            or self._unanswered
        )
        if calls:
            self.add(Message("tool", content, tool_call_id=calls[0].id, **fields))
        else:
            self.add(Message("function", content, name=name or "tool", **fields))

    def add_beside_call(self, result: Message) -> None:
        """Add `result` after the call that it answers, even if the log has other messages between them."""
        for at in reversed(range(len(self.messages))):
            if any(call.id == result.tool_call_id for call in self.messages[at].tool_calls):
                later = (n for n in range(at + 1, len(self.messages)) if self.messages[n].role != "tool")
                position = next(later, len(self.messages))
                break
        else:
            position = len(self.messages)
        self.add(result)
        self.messages.insert(position, self.messages.pop())

    @property
    def open_calls(self) -> list[ToolCall]:
        """The tool calls of the last reply that have no result yet."""
        return list(self._unanswered)

    def call(self, data: Any) -> ToolCall:
        """Parse a tool call in any framework's or provider's shape. It is given an id if it has none."""
        data = mapping(data, "a tool call")
        body = data["function"] if isinstance(data.get("function"), dict) else data
        if not isinstance(body.get("name"), str):
            raise InvalidMessageError("a tool call has no name.")
        arguments: Any = next((body[key] for key in ("arguments", "args", "input") if body.get(key)), {})
        self._made_up += 1
        call_id = data.get("call_id") or data.get("id") or f"call_{self._made_up}"
        return ToolCall(call_id, body["name"], as_text(arguments))


def outcome(failed: object) -> dict[str, Any]:
    """The `Message.native` for a tool result: Anthropic's `is_error` flag if it `failed`, or else empty."""
    return {NATIVE: {"result": {"is_error": True}}} if failed else {}


def as_text(value: Any) -> str:
    """`value` itself if it is a string, or else its JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def mapping(value: Any, what: str) -> dict[str, Any]:
    """A copy of the JSON object `value`, or `{}` for null. Anything else is an error that names `what`."""
    if value is not None and not isinstance(value, Mapping):
        raise InvalidMessageError(f"{what} must be an object, not {value!r:.40}.")
    return dict(value or {})


def listed(value: Any, what: str) -> list[Any]:
    """A copy of the JSON array `value`, or `[]` for null. Anything else is an error that names `what`."""
    if value is not None and not isinstance(value, list):
        raise InvalidMessageError(f"{what} must be a list, not {value!r:.40}.")
    return list(value or ())


def part_types(data: Mapping[str, Any]) -> set[str]:
    """The `type` of each part of a message's content."""
    parts = data["content"] if isinstance(data.get("content"), list) else ()
    return {str(part.get("type")) for part in parts if isinstance(part, dict)}


def simplest(parts: list[Any]) -> Any:
    """The text alone if `parts` is one plain text part, or else `parts`."""
    bare = len(parts) == 1 and isinstance(parts[0], dict) and parts[0].keys() == {"type", "text"}
    return parts[0]["text"] if bare and parts[0]["type"] == "text" else parts
