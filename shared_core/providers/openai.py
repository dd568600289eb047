"""Converts messages to OpenAI's Chat Completions format, translating any Anthropic blocks."""

from collections.abc import Sequence
from typing import Any

from shared_core.messages import REASONING_PARTS, Message, Part
from shared_core.providers.reader import NATIVE


def to_openai(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """`messages` as Chat Completions dicts."""
    return [_translated(m) if NATIVE in m.native else m.to_openai() for m in messages]


def _translated(message: Message) -> dict[str, Any]:
    data = message.to_openai()
    if isinstance(blocks := data["content"], list):
        parts = [_part(block, message.role) for block in blocks if block["type"] not in REASONING_PARTS]
        data["content"] = parts or (None if message.tool_calls else "")
    return data


def _part(block: Part, role: str) -> Part:
    kind, source = block["type"], block.get("source")
    source = source if isinstance(source, dict) else {}
    if kind == "text" or source.get("type") == "text":
        return {"type": "text", "text": block["text"] if kind == "text" else source.get("data", "")}
    inline = source.get("type") == "base64" and f"data:{source.get('media_type')};base64,{source.get('data')}"
    # Only a user message may hold media.
    if role == "user" and kind in ("image_url", "input_audio", "file"):
        return block
    if role == "user" and kind == "image" and (url := inline or source.get("url")):
        return {"type": "image_url", "image_url": {"url": url}}
    if role == "user" and kind == "document" and inline:
        return {
            "type": "file",
            "file": {"filename": block.get("title") or "document.pdf", "file_data": inline},
        }
    return {"type": "text", "text": f"[{kind} left out]"}
