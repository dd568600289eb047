"""Converts between LangChain's content blocks and the content parts that a provider takes."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_ctxwin.convert.calls import fill, hollow
from shared_core.frozen import thaw
from shared_core.messages import TEXT_PARTS, Message, ToolCall
from shared_core.providers.cache_breakpoints import CACHE_POINT

_CALL_BLOCKS = ("tool_use", "tool_call", "invalid_tool_call", "function_call")


def pack_content(blocks: Sequence[Any], calls: Sequence[ToolCall]) -> tuple[list[Any] | None, list[Any]]:
    """Convert `blocks` to parts. Also returns notes for restoring the blocks that had to be changed."""
    by_id = {call.id: call for call in calls}
    parts: list[Any] = []
    notes = []
    for at, block in enumerate(blocks):
        if isinstance(block, str):
            parts.append({"type": "text", "text": block})
            notes.append({"at": at, "was": "string"})
        elif not isinstance(block, Mapping) or not _well_formed(block):
            parts.append({"type": "non_standard", "value": block})
            notes.append({"at": at, "was": "untyped"})
        elif block["type"] in _CALL_BLOCKS and (call := by_id.get(block.get("call_id", block.get("id")))):
            notes.append({"at": at, "was": "call", "id": call.id, **hollow(block, call)})
        elif key := _image_key(block):
            head = "" if key == "url" else f"data:{block['mime_type']};base64,"
            parts.append({"type": "image_url", "image_url": {"url": head + block[key]}})
            rest = {name: value for name, value in block.items() if name != key}
            notes.append({"at": at, "was": "image", "key": key, "skip": len(head), "rest": rest})
        else:
            parts.append(block)
    return (parts if parts or not notes else None), notes


def unpack_content(message: Message, notes: Sequence[Mapping[str, Any]], *, changed: bool) -> Any:
    content = thaw(message.content)
    lifted = [note for note in notes if note["was"] == "call"]
    if not isinstance(content, list):
        if not lifted:
            return content or ""
        content = [{"type": "text", "text": content}] if content else []
    by_id = {call.id: call for call in message.tool_calls}
    for note in lifted:
        if note["id"] in by_id:
            content.insert(note["at"], fill(note, by_id[note["id"]], changed=changed))
    if changed and not message.reasoning:
        # The Responses API refuses a call that is sent with its item id but without its reasoning.
        content = [{k: v for k, v in p.items() if k != "id" or p["type"] != "function_call"} for p in content]
    if not changed:
        for note in notes:
            content[note["at"]] = _original(content[note["at"]], note)
        return content
    content = [{CACHE_POINT: p[CACHE_POINT]} if p["type"] == CACHE_POINT else p for p in content]
    if any(note["was"] == "untyped" for note in notes):
        # The notes' positions no longer hold, but only these parts cannot be sent as they stand.
        content = [part["value"] if part.get("type") == "non_standard" else part for part in content]
    return content


def _original(part: dict[str, Any], note: Mapping[str, Any]) -> Any:
    if note["was"] == "string":
        return part["text"]
    if note["was"] == "untyped":
        return part["value"]
    if note["was"] == "image":
        return {**thaw(note["rest"]), note["key"]: part["image_url"]["url"][note["skip"] :]}
    return part


def _well_formed(block: Mapping[str, Any]) -> bool:
    kind = block.get("type")
    return isinstance(kind, str) and (kind not in TEXT_PARTS or isinstance(block.get("text"), str))


def _image_key(block: Mapping[str, Any]) -> str | None:
    """Where one of LangChain's standard image blocks has its address or its data."""
    if block["type"] != "image":
        return None
    keys = ("url", "base64", "data") if block.get("mime_type") else ("url",)
    return next((key for key in keys if isinstance(block.get(key), str)), None)
