"""Where a prompt's cache breakpoints go."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from shared_core.messages import ORIGIN, SYSTEM_ROLES, Message
from shared_core.providers.alternation import MERGED
from shared_core.providers.repairs import parts_of, reshaped

CACHE_POINT = "cachePoint"
"""The block that marks a breakpoint in Bedrock's Converse API, where Anthropic's has `cache_control`."""
_MOST = 4


def breakpoints(messages: Sequence[Message]) -> list[int]:
    """The positions of the messages that end a prefix which the next request will repeat."""
    last = len(messages) - 1
    block = next((n for n, message in enumerate(messages) if _holds_recall(message)), None)
    # The recalled block changes each turn, so what follows it is repeated only inside a tool loop.
    ends = [last] if block is None else [*[last] * (messages[last].role == "tool"), block - 1]
    if messages and messages[0].role in SYSTEM_ROLES:
        ends.append(0)
    spare = _MOST - len(list(_markers([(message.content, message.native) for message in messages])))
    return [end for end in dict.fromkeys(ends) if end >= 0][: max(0, spare)]


def lifetime(messages: Sequence[Message], position: int) -> dict[str, str]:
    """The `ttl` for a cache marker at `position`. A marker may not come before one that lives longer."""
    later = [messages[position].native, *((m.content, m.native) for m in messages[position + 1 :])]
    return {"ttl": "1h"} if any(marker.get("ttl") == "1h" for marker in _markers(later)) else {}


def with_breakpoints(messages: Sequence[Message], *, converse: bool = False) -> dict[int, Message]:
    """Map positions to copies of their messages with a cache marker on the last text part.

    With `converse`, the markers are in the form of Bedrock's Converse API.
    """
    marked = {}
    for end in breakpoints(messages):
        position = next((n for n in range(end, -1, -1) if _can_carry(messages[n])), None)
        if position is not None and not has_breakpoint(messages[position]):
            *parts, last = parts_of(messages[position])
            ttl = lifetime(messages, position)
            if converse:
                content = [*parts, last, {"type": CACHE_POINT, CACHE_POINT: {"type": "default", **ttl}}]
            else:
                content = [*parts, {**last, "cache_control": {"type": "ephemeral", **ttl}}]
            marked[position] = reshaped(messages[position], content=content)
    return marked


def has_breakpoint(message: Message) -> bool:
    """Whether the last part of `message` has a `cache_control` marker."""
    content = message.content
    return bool(content and not isinstance(content, str) and "cache_control" in content[-1])


def _can_carry(message: Message) -> bool:
    # A host may put a pending message into a template, which takes text and not parts.
    if message.seq is None and message.role not in SYSTEM_ROLES and message.metadata.get(ORIGIN) != "summary":
        return False
    parts = parts_of(message)
    return bool(parts) and parts[-1]["type"] == "text" and bool(parts[-1]["text"].strip())


def _holds_recall(message: Message) -> bool:
    return "recalled" in (message.metadata.get(ORIGIN), *message.metadata.get(MERGED, ()))


def _markers(value: object) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, Mapping):
        marker = value.get("cache_control") or value.get(CACHE_POINT)
        if isinstance(marker, Mapping):
            yield marker
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _markers(item)
