"""How large and how deeply nested a message may be."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from shared_core.errors import InvalidMessageError, InvalidOptionError, whole_number
from shared_core.frozen import MAX_DEPTH
from shared_core.messages import Message

_SIZED = itemgetter("content", "tool_calls", "tool_call_id", "metadata", "extra", "native", "name", "id")


class MessageLimits(NamedTuple):
    size: int = 64 * 2**20
    depth: int = 100

    def check(self, messages: Iterable[Message]) -> None:
        """Refuse an outsize message before any time is spent on counting it."""
        for m in messages:
            content, *others = _SIZED(m.__dict__)
            if any(others) or type(content) is not str or 4 * len(content) > self.size:
                self._measure(m)

    def _measure(self, message: Message) -> None:
        calls = [(call.id, call.name, call.arguments, call.extra) for call in message.tool_calls]
        size = 0
        for field, value in {**vars(message), "tool_calls": calls}.items():
            level: list[Any] = [value]
            for _ in range(self.depth + 1):
                size += sum(_bytes(item, self.size) for item in level if isinstance(item, str | bytes))
                holders = [item for item in level if isinstance(item, dict | list | tuple)]
                if not holders:
                    break
                level = [x for h in holders for x in ((*h, *h.values()) if isinstance(h, dict) else h)]
                size += len(level)
            else:
                raise InvalidMessageError(
                    f"{field} is nested more than {self.depth} levels deep. Flatten it, or raise "
                    "max_message_depth."
                )
            if size > self.size:
                raise InvalidMessageError(
                    f"{field} takes the message over the limit of {self.size:,} bytes. Split it, or raise "
                    "max_message_bytes."
                )


def message_limits(size: object, depth: object) -> MessageLimits:
    usual = MessageLimits()
    limits = MessageLimits(
        usual.size if size is None else whole_number("max_message_bytes", size),
        usual.depth if depth is None else whole_number("max_message_depth", depth, 10),
    )
    if limits.depth > MAX_DEPTH:
        raise InvalidOptionError(f"max_message_depth must be at most {MAX_DEPTH}, not {limits.depth}.")
    return limits


def _bytes(text: str | bytes, enough: int) -> int:
    if isinstance(text, bytes) or len(text) > enough or text.isascii():
        return len(text)
    return len(text.encode("utf-8", "surrogatepass"))
