"""`Message` and `ToolCall`, the framework-neutral form of a conversation, and their conversions."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime, timezone
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.frozen import EMPTY, FrozenDict, freeze, thaw

Part = Mapping[str, Any]

ROLES = ("system", "developer", "user", "assistant", "tool", "function")
SYSTEM_ROLES = frozenset({"system", "developer"})
TEXT_PARTS = frozenset({"text", "input_text", "output_text"})
REASONING_PARTS = frozenset({"thinking", "redacted_thinking", "reasoning", "reasoning_content"})
REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")
ORIGIN = "ctxwin"
"""The metadata key that marks a prompt message which ctxwin wrote or changed."""

_set_fields = object.__setattr__
_OWN_KEYS = ("name", "tool_call_id", "id", "created_at", "pinned", "metadata", "reasoning_tokens")


@dataclass(frozen=True)
class ToolCall:
    """An assistant's request to run a tool."""

    id: str
    name: str
    arguments: str = "{}"
    """The arguments as the model wrote them: usually, but not always, JSON."""
    extra: Mapping[str, Any] = field(default_factory=lambda: EMPTY, repr=False, hash=False)
    """The provider's other fields, such as a thought signature."""

    def __post_init__(self) -> None:
        for name in ("id", "name", "arguments"):
            _expect(f"tool_calls[].{name}", getattr(self, name), str, "a string")
        if self.extra is not EMPTY:
            object.__setattr__(self, "extra", _frozen_mapping("tool_calls[].extra", self.extra))

    @classmethod
    def from_openai(cls, call: Any) -> ToolCall:
        """Make a `ToolCall` from an entry of an OpenAI message's `tool_calls`."""
        call = _frozen_mapping("tool_calls[]", call)
        custom = call.get("type") == "custom"
        body = call.get("custom" if custom else "function")
        _expect("tool_calls[].function", body, Mapping, "a dict with name and arguments")
        arguments = body.get("input" if custom else "arguments", "{}")
        if isinstance(arguments, Mapping):
            arguments = json.dumps(arguments, ensure_ascii=False, default=str)
        known = ("id", "custom") if custom else ("id", "type", "function")
        extra = {key: value for key, value in call.items() if key not in known}
        return cls(call.get("id"), body.get("name"), arguments, extra or EMPTY)

    def to_openai(self) -> dict[str, Any]:
        """The call as an entry of an OpenAI message's `tool_calls`."""
        if self.extra.get("type") == "custom":
            return {"id": self.id, "custom": {"name": self.name, "input": self.arguments}, **thaw(self.extra)}
        function = {"name": self.name, "arguments": self.arguments}
        return {"id": self.id, "type": "function", "function": function, **thaw(self.extra)}


@dataclass(frozen=True, repr=False)
class Message:
    """One immutable chat message, such as `Message("user", "Hello")`.

    `seq` and `created_at` are ignored when messages are compared.
    """

    role: str
    """`system`, `developer`, `user`, `assistant`, `tool`, or the older `function`."""
    content: str | Sequence[Part] | None = None
    """Text, or a list of parts (text, media, reasoning) as the provider writes them."""
    _: KW_ONLY
    tool_calls: Sequence[ToolCall] = ()
    """On an assistant message: the tools that it asks to run."""
    tool_call_id: str | None = None
    """On a tool result: the call that it answers."""
    name: str | None = None
    """The name of the speaker, or of the tool that gave this result."""
    id: str | None = None
    """The caller's id. A message that is added again with the same id and content is stored once."""
    created_at: datetime | None = field(default=None, compare=False)
    """Set from the clock when the message is stored, unless given. With no zone, it is read as UTC."""
    pinned: bool = False
    """A pinned message stays in every prompt."""
    metadata: Mapping[str, Any] = field(default_factory=lambda: EMPTY)
    """The caller's own data. Stored, never sent."""
    extra: Mapping[str, Any] = field(default_factory=lambda: EMPTY)
    """The provider's other message fields. They are stored and sent."""
    native: Mapping[str, Any] = field(default_factory=lambda: EMPTY)
    """What an adapter needs to rebuild its framework's message, under the framework's name."""
    reasoning_tokens: int | None = None
    """The reasoning tokens that the provider reported for this reply. Its text does not show them."""
    seq: int | None = field(default=None, compare=False)
    """The message's number in its session, from 1. Set when it is stored."""

    def __post_init__(self) -> None:
        fields = self.__dict__
        if self.role not in ROLES:
            raise InvalidMessageError(f"role must be one of {', '.join(ROLES)}, not {self.role!r:.60}.")
        fields["role"] = ROLES[ROLES.index(self.role)]
        if type(self.content) is not str:
            fields["content"] = _content(self.content, self.role)
        if self.tool_calls != ():
            fields["tool_calls"] = _calls(self.tool_calls, self.role)
        if self.role == "tool" and self.tool_call_id is None:
            raise InvalidMessageError(
                "tool_call_id is missing: a tool message must name the call it answers."
            )
        for name in ("tool_call_id", "name", "id"):
            if fields[name] is not None:
                _expect(name, fields[name], str, "a string")
        if self.created_at is not None:
            fields["created_at"] = _time(self.created_at)
        if self.reasoning_tokens is not None and (type(n := self.reasoning_tokens) is not int or n < 0):
            raise InvalidMessageError(f"reasoning_tokens must be a whole number, not {n!r:.60}.")
        if self.pinned is not False:
            _expect("pinned", self.pinned, bool, "True or False")
        for name in ("metadata", "extra", "native"):
            if fields[name] is not EMPTY:
                fields[name] = _frozen_mapping(name, fields[name])

    def __hash__(self) -> int:
        return hash((self.role, self.text, self.tool_call_id))

    def __repr__(self) -> str:
        shown = "".join(
            f", {name}={getattr(self, name)!r}"
            for name in ("tool_calls", "tool_call_id", "name", "id", "pinned", "metadata", "seq")
            if getattr(self, name)
        )
        return f"Message({self.role!r}, {self.content!r}{shown})"

    @property
    def text(self) -> str:
        """The message's text. Several text parts are joined with newlines."""
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part["text"] for part in self.content or () if part["type"] in TEXT_PARTS)

    @property
    def media(self) -> list[Part]:
        """The parts that are neither text nor reasoning."""
        return [p for p in _parts(self) if p["type"] not in TEXT_PARTS and p["type"] not in REASONING_PARTS]

    @property
    def reasoning(self) -> list[Any]:
        """The reasoning in the content and in the provider's other fields, as given."""
        parts = [part for part in _parts(self) if part["type"] in REASONING_PARTS]
        return parts + [self.extra[name] for name in REASONING_FIELDS if self.extra.get(name)]

    @classmethod
    def from_openai(cls, data: Mapping[str, Any]) -> Message:
        """Read an OpenAI-format dict, which may also hold `id`, `created_at`, `pinned` and `metadata`."""
        _expect("a message", data, Mapping, "a Message or a dict with role and content")
        extra = dict(data)
        if "role" not in extra:
            raise InvalidMessageError(f"role is missing: give one of {', '.join(ROLES)}.")
        role, content = extra.pop("role"), extra.pop("content", None)
        own = {key: extra.pop(key) for key in _OWN_KEYS if extra.get(key) is not None}
        if extra.get("tool_calls") is not None:
            own["tool_calls"] = extra.pop("tool_calls")
        for key in _OWN_KEYS[2:]:
            extra.pop(key, None)
        return cls(role, content, extra=extra or EMPTY, **own)

    def to_openai(self) -> dict[str, Any]:
        """A new OpenAI-format dict with only the fields that are sent to a provider."""
        content = self.content
        data = {"role": self.role, "content": content if type(content) is str else thaw(content)}
        if self.extra:
            data.update(thaw(self.extra))
        if self.name is not None:
            data["name"] = self.name
        if self.tool_calls:
            data["tool_calls"] = [call.to_openai() for call in self.tool_calls]
        if self.tool_call_id is not None:
            data["tool_call_id"] = self.tool_call_id
        return data


MessageLike = Message | Mapping[str, Any]


def as_message(value: Any) -> Message:
    """Convert an OpenAI-format dict or an OpenAI SDK object to a Message. A Message is returned as is."""
    if isinstance(value, Message):
        return value
    if hasattr(value, "role") and hasattr(value, "model_dump"):
        value = value.model_dump(exclude_none=True)
    return Message.from_openai(value)


def as_messages(
    values: Iterable[Any], what: str = "messages", read: Callable[[Any], list[Message]] | None = None
) -> list[Message]:
    """Convert each of `values`, with `read` if given. An error names the position of the bad value."""
    if type(values) is not list and (
        isinstance(values, str | bytes | Mapping | Message) or not isinstance(values, Iterable)
    ):
        raise InvalidMessageError(f"{what} must be a list of messages, not {type(values).__name__}.")
    messages = []
    for position, value in enumerate(values):
        try:
            messages += [value] if type(value) is Message else read(value) if read else [as_message(value)]
        except InvalidMessageError as error:
            raise InvalidMessageError(f"{what}[{position}]: {error}") from None
    return messages


def evolve(message: Message, **changes: Any) -> Message:
    """A fast copy of `message` with `changes`, which must already be valid and frozen."""
    copy = object.__new__(Message)
    _set_fields(copy, "__dict__", message.__dict__ | changes)
    return copy


def plain(role: str, text: str) -> Message:
    """`Message(role, text)` for a valid role, at a fifth of the cost."""
    return evolve(_BLANK, role=role, content=text)


def marked(message: Message, origin: str, **changes: Any) -> Message:
    """A copy of `message` with `changes`, and with `origin` (what ctxwin did to it) in its metadata."""
    changes = {name: v if name == "tool_calls" else freeze(v, name) for name, v in changes.items()}
    return evolve(message, metadata=FrozenDict({**message.metadata, ORIGIN: origin}), **changes)


def digest(message: Message) -> bytes:
    """A hash of the fields that are sent."""
    sent = json.dumps(message.to_openai(), default=repr, skipkeys=True)
    return hashlib.blake2b(sent.encode(), digest_size=16).digest()


def aware(time: datetime) -> datetime:
    """`time` with a time zone: UTC, if it has none."""
    return time if time.tzinfo else time.replace(tzinfo=timezone.utc)


def _parts(message: Message) -> Sequence[Part]:
    return () if message.content is None or isinstance(message.content, str) else message.content


def _expect(name: str, value: object, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise InvalidMessageError(f"{name} must be {wanted}, not {type(value).__name__}.")


def _frozen_mapping(name: str, value: object) -> Any:
    frozen = freeze(value, name)
    _expect(name, frozen, Mapping, "a dict")
    return frozen or EMPTY


def _content(content: Any, role: str) -> Any:
    if content is None:
        if role == "user" or role in SYSTEM_ROLES:
            raise InvalidMessageError(f"content is missing: a {role} message needs text or parts.")
        return None
    if isinstance(content, str):
        return freeze(content, "content")
    _expect("content", content, list | tuple, "a string or a list of parts")
    parts = freeze([{"type": "text", "text": p} if isinstance(p, str) else p for p in content], "content")
    for n, part in enumerate(parts):
        _expect(f"content[{n}]", part, Mapping, "a dict")
        _expect(f"content[{n}].type", part.get("type"), str, "a string")
        if part["type"] in TEXT_PARTS:
            _expect(f"content[{n}].text", part.get("text"), str, "a string")
    return parts


def _calls(calls: Any, role: str) -> tuple[ToolCall, ...]:
    _expect("tool_calls", calls, list | tuple, "a list")
    if calls and role != "assistant":
        raise InvalidMessageError(f"tool_calls belong on an assistant message, not on a {role} message.")
    return tuple(call if isinstance(call, ToolCall) else ToolCall.from_openai(call) for call in calls)


def _time(value: Any) -> datetime:
    try:
        if isinstance(value, str):
            value = datetime.fromisoformat(value.removesuffix("Z") + "+00:00" * value.endswith("Z"))
        elif isinstance(value, int | float) and not isinstance(value, bool):
            value = datetime.fromtimestamp(value, timezone.utc)
    except (ValueError, OverflowError, OSError):
        pass
    if not isinstance(value, datetime):
        raise InvalidMessageError(
            f"created_at must be a datetime, an ISO 8601 string or Unix seconds, not {value!r:.60}."
        )
    return value


_BLANK = Message("user", "")
