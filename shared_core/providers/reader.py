"""Reads messages in Anthropic's or OpenAI's format into `Message` objects."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.frozen import freeze
from shared_core.messages import Message, Part, ToolCall, as_message, as_messages

NATIVE = "anthropic"
"""The key in `Message.native` under which the Anthropic fields that `Message` lacks are kept:

calls    for each tool_use block, its position and its other fields
result   a tool_result block's other fields, such as `is_error`
"""

_SETTINGS = ("id", "created_at", "pinned", "metadata", "reasoning_tokens")
_OWN_BLOCKS = ("tool_use", "tool_result", "redacted_thinking")


def from_anthropic(messages: Iterable[Any], system: str | Sequence[Part] | None = None) -> list[Message]:
    """A Messages API conversation as Messages. Each `tool_result` block becomes a message of its own."""
    lead = [Message("system", system)] if system else []
    return lead + as_messages(messages, read=_split)


def read(value: Any) -> list[Message]:
    """Convert a `Message`, or a message in OpenAI's or Anthropic's format, to one or more `Message`s."""
    if type(value) is dict and type(value.get("content")) is str:
        return [Message.from_openai(value)]
    if isinstance(value, Message):
        return [value]
    value = _dumped(value)
    return _split(value) if _is_anthropic(value) else [as_message(value)]


def read_all(values: Iterable[Any], what: str = "messages") -> list[Message]:
    """`read` each of `values` into one list. `what` names the argument in errors."""
    return as_messages(values, what, read)


def _dumped(value: Any) -> Any:
    return value.model_dump(exclude_none=True) if hasattr(value, "model_dump") else value


def _is_anthropic(value: Any) -> bool:
    if not isinstance(value, Mapping) or not isinstance(value.get("content"), list | tuple):
        return False
    if value.get("role") not in ("user", "assistant") or value.get("tool_calls"):
        return False
    return (value.get("type") == "message" and "model" in value) or any(
        block.get("type") in _OWN_BLOCKS
        or (block.get("type") == "thinking" and "signature" in block)
        or (block.get("type") in ("image", "document") and "source" in block)
        for block in map(_dumped, value["content"])
        if isinstance(block, Mapping)
    )


def _split(value: Any) -> list[Message]:
    value = _dumped(value)
    if not isinstance(value, Mapping):
        return [as_message(value)]
    whole = as_message({key: value[key] for key in ("role", "content", *_SETTINGS) if key in value})
    if whole.content is None or isinstance(whole.content, str):
        return [whole]
    settings = {name: getattr(whole, name) for name in _SETTINGS}
    results, parts, calls, notes = [], [], [], []
    for at, block in enumerate(whole.content):
        if block["type"] == "tool_use":
            rest = _others(block, at, "id", "name")
            arguments = json.dumps(rest.pop("input", {}), ensure_ascii=False, default=str)
            calls.append(ToolCall(block["id"], block["name"], arguments))
            notes.append({"at": at, "rest": rest})
        elif block["type"] == "tool_result":
            rest = _others(block, at, "tool_use_id")
            content = rest.pop("content") if rest.get("content") else ""
            native = {NATIVE: {"result": rest}}
            results.append(
                Message("tool", content, tool_call_id=block["tool_use_id"], native=native, **settings)
            )
        else:
            parts.append(block)
    if results and not parts and not calls:
        return results
    native = freeze({NATIVE: {"calls": notes}}, "content")
    content = None if calls and not parts and whole.role == "assistant" else parts
    return [*results, Message(whole.role, content, tool_calls=calls, native=native, **settings)]


def _others(block: Part, at: int, *required: str) -> dict[str, Any]:
    for key in required:
        if not isinstance(block.get(key), str):
            raise InvalidMessageError(
                f"content[{at}] is a {block['type']} block, so it needs a string {key}."
            )
    return {key: value for key, value in block.items() if key != "type" and key not in required}
