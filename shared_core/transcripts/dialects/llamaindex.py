"""LlamaIndex's `ChatMessage`, with `blocks` or the older `content`."""

from collections.abc import Mapping
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.messages import ORIGIN
from shared_core.transcripts.dialects import openai
from shared_core.transcripts.dialects.drafts import Draft, listed, mapping, simplest
from shared_core.transcripts.roles import role_of

_MEDIA = {"image": "image", "audio": "audio", "video": "video", "document": "data"}
_CALL_FIELDS = {"id": "tool_call_id", "name": "tool_name", "args": "tool_kwargs"}


def claims(data: Mapping[str, Any]) -> bool:
    """Whether `data` is a serialised `ChatMessage`."""
    return "role" in data and ("blocks" in data or "additional_kwargs" in data)


def add(data: dict[str, Any], draft: Draft) -> None:
    """Add a serialised `ChatMessage` to `draft`."""
    if "blocks" not in data and "content" not in data:
        raise InvalidMessageError("a LlamaIndex message needs blocks or content.")
    kwargs = mapping(data.pop("additional_kwargs", None), "additional_kwargs")
    blocks = [mapping(block, "a block") for block in listed(data.pop("blocks", None), "blocks")]
    calls = [
        {key: block.get(field) for key, field in _CALL_FIELDS.items()}
        for block in blocks
        if block.get("block_type") == "tool_call"
    ] or listed(kwargs.get("tool_calls"), "tool_calls")
    content = simplest([part for block in blocks for part in _parts(block, draft)]) or data.get("content")
    message = {"created_at": draft.take_time(kwargs), **data, "content": content or (None if calls else "")}
    message |= {key: kwargs[key] for key in ("name", "tool_call_id", *openai.SENT_KEYS) if kwargs.get(key)}
    message |= mapping(kwargs.get(ORIGIN), ORIGIN)
    if calls:
        message["tool_calls"] = list(map(draft.call, calls))
    if role_of(data.get("role")) == "tool" and not message.get("tool_call_id"):
        draft.add_result(message["content"], message.get("name"), created_at=draft.take_time(message))
    else:
        openai.add(message, draft)


def _parts(block: dict[str, Any], draft: Draft) -> list[Any]:
    kind = block.get("block_type", "text" if "text" in block else None)
    if kind == "text":
        return [{"type": "text", "text": block.get("text")}]
    if kind == "thinking":
        signature = mapping(block.get("additional_information"), "additional_information").get("signature")
        kind = "thinking" if signature else "reasoning"
        return [
            {"type": kind, kind: block.get("content") or ""} | ({"signature": signature} if signature else {})
        ]
    if kind == "citable":
        inner = listed(block.get("content"), "content")
        return [part for item in inner for part in _parts(mapping(item, "a block"), draft)]
    if isinstance(kind, str) and kind in _MEDIA:
        return [_media(kind, block, draft)]
    if kind in ("cache", "citation"):
        draft.note(f"Skipped a {kind} block")
    elif kind != "tool_call":
        raise InvalidMessageError(f"the block_type {kind!r:.40} is unknown.")
    return []


def _media(kind: str, block: dict[str, Any], draft: Draft) -> dict[str, Any]:
    data, url = block.get(_MEDIA[kind]), block.get("url")
    if not data and not url:
        # A transcript must not be able to make ctxwin open other files.
        draft.note("Put a placeholder for media that is not in the file")
        return {"type": "text", "text": f"[{kind} left out]"}
    media_type = block.get(f"{kind}_mimetype")
    inline = f"data:{media_type or 'application/octet-stream'};base64,{data}"
    if kind == "image":
        detail = {"detail": block["detail"]} if block.get("detail") else {}
        return {"type": "image_url", "image_url": {"url": url or inline, **detail}}
    if data and kind == "audio":
        return {"type": "input_audio", "input_audio": {"data": data, "format": block.get("format")}}
    if data and kind == "document":
        return {"type": "file", "file": {"filename": block.get("title"), "file_data": inline}}
    part = {"type": "file" if kind == "document" else kind, **({"base64": data} if data else {"url": url})}
    return part | ({"mime_type": media_type} if media_type else {})
