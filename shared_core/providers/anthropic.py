"""Converts messages to the keyword arguments of a request to Anthropic's Messages API."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from shared_core.frozen import EMPTY, thaw
from shared_core.messages import ORIGIN, REASONING_PARTS, SYSTEM_ROLES, TEXT_PARTS, Message, Part, ToolCall
from shared_core.providers.cache_breakpoints import lifetime
from shared_core.providers.reader import NATIVE

Block = dict[str, Any]

_ILLEGAL = re.compile(r"[^a-zA-Z0-9_-]")
_DATA_URL = re.compile(r"data:([^;,]+)[^,]*;base64,")
_TEXT_KEYS = ("cache_control", "citations")
_CALL_PARTS = ("tool_use", "tool_call", "function_call")


def to_anthropic(messages: Sequence[Message], breakpoints: Collection[int] = ()) -> dict[str, Any]:
    """A dict of `messages` and, if there is one, `system`. Messages at `breakpoints` get a cache marker."""
    request: dict[str, Any] = {}
    turns: list[dict[str, Any]] = []
    ids = _Ids()
    for position, message in enumerate(messages):
        blocks = [_result(message, ids)] if message.role == "tool" else _blocks(message, ids)
        if not blocks:
            continue
        if position in breakpoints and blocks[-1]["type"] not in REASONING_PARTS:
            blocks[-1].setdefault("cache_control", {"type": "ephemeral", **lifetime(messages, position)})
        content = message.content if blocks == [_text(message.content)] else blocks
        role = "assistant" if message.role == "assistant" else "user"
        if message.role in SYSTEM_ROLES:
            request["system"] = content
        elif turns and turns[-1]["role"] == role:
            before = turns[-1]["content"]
            turns[-1]["content"] = [*([_text(before)] if isinstance(before, str) else before), *blocks]
        else:
            turns.append({"role": role, "content": content})
    return {**request, "messages": turns}


class _Ids:
    """Call ids that are legal and unique. Each depends on earlier ones alone, so a prefix stays the same."""

    def __init__(self) -> None:
        self._used: set[str] = set()
        self._waiting: dict[str, list[str]] = {}

    def call(self, given: str) -> str:
        legal = base = _ILLEGAL.sub("_", given) or "call"
        while legal in self._used:
            legal = f"{base}_{len(self._used)}" if legal == base else f"{legal}_"
        self._used.add(legal)
        self._waiting.setdefault(given, []).append(legal)
        return legal

    def result(self, given: str) -> str:
        return waiting.pop(0) if (waiting := self._waiting.get(given)) else given


def _result(message: Message, ids: _Ids) -> Block:
    block = {"type": "tool_result", "tool_use_id": ids.result(message.tool_call_id or "")}
    result: Block = {**block, **thaw(message.native.get(NATIVE, EMPTY).get("result", EMPTY))}
    if blocks := _content(message):
        result["content"] = message.content if isinstance(message.content, str) else blocks
        if "result" not in message.native.get(NATIVE, EMPTY) and "cache_control" in blocks[-1]:
            result["cache_control"] = blocks[-1].pop("cache_control")
    return result


def _blocks(message: Message, ids: _Ids) -> list[Block]:
    blocks = [*thaw(message.extra.get("thinking_blocks") or ()), *_content(message)]
    notes = message.native.get(NATIVE, EMPTY).get("calls", ())
    # The positions hold only while no block has come or gone.
    placed = bool(notes) and notes[-1]["at"] < len(blocks) + len(notes) and not message.metadata.get(ORIGIN)
    for n, call in enumerate(message.tool_calls):
        block = {"type": "tool_use", "id": ids.call(call.id), "name": call.name, "input": _input(call)}
        rest = thaw(notes[n]["rest"]) if n < len(notes) else {}
        blocks.insert(notes[n]["at"] if placed else len(blocks), {**block, **rest})
    if old_call := message.extra.get("function_call"):
        blocks.append(_text(json.dumps(old_call, ensure_ascii=False, default=str)))
    if not blocks and isinstance(refusal := message.extra.get("refusal"), str) and refusal.strip():
        blocks.append(_text(refusal))
    return blocks


def _content(message: Message) -> list[Block]:
    parts = [_text(message.content)] if isinstance(message.content, str) else message.content or ()
    return [block for part in parts if (block := _block(part))]


def _block(part: Part) -> Block | None:
    kind = part["type"]
    if kind in TEXT_PARTS:
        rest = {key: thaw(part[key]) for key in _TEXT_KEYS if key in part}
        return {**_text(part["text"]), **rest} if part["text"].strip() else None
    if kind == "thinking" and part.get("signature"):
        return {"type": kind, "thinking": part.get("thinking", ""), "signature": part["signature"]}
    if kind == "redacted_thinking":
        return {"type": kind, "data": part.get("data")}
    if kind in REASONING_PARTS or kind in _CALL_PARTS:
        return None  # Another provider's reasoning, or a copy of a call.
    if kind in ("image_url", "input_image") and (url := _field(part, "image_url", "url")):
        return {"type": "image", "source": _source(url)}
    if kind in ("file", "input_file") and _DATA_URL.match(url := _field(part, "file", "file_data")):
        return {"type": "document", "source": _source(url)}
    if kind == "refusal":
        return _text(part.get("refusal"))
    if kind in ("image_url", "input_image", "file", "input_file") or "audio" in kind or "video" in kind:
        return _text(f"[{kind} left out]")
    block: Block = thaw(part)
    return block


def _field(part: Part, holder: str, key: str) -> str:
    value = part.get(holder, part)
    value = value.get(key) if isinstance(value, Mapping) else value
    return value if isinstance(value, str) else ""


def _source(url: str) -> Block:
    if inline := _DATA_URL.match(url):
        return {"type": "base64", "media_type": inline[1], "data": url[inline.end() :]}
    return {"type": "url", "url": url}


def _input(call: ToolCall) -> Any:
    try:
        arguments = json.loads(call.arguments or "{}")
    except (ValueError, RecursionError):
        arguments = None
    return arguments if isinstance(arguments, dict) else {"arguments": call.arguments}


def _text(text: object) -> Block:
    return {"type": "text", "text": text}
