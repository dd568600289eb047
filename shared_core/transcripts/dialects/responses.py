"""The items of OpenAI's Responses API, where each call and each result is an item of its own."""

from collections.abc import Mapping
from typing import Any

from shared_core.messages import Message
from shared_core.transcripts.dialects import openai
from shared_core.transcripts.dialects.drafts import Draft, as_text, part_types, simplest

_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_PARTS = frozenset({"input_text", "output_text", "input_image", "input_file"})
_SERVER_ITEMS = ("reasoning", "item_reference", "compaction")
_SERVER_ENDINGS = ("_call", "_call_output", "_list_tools", "_approval_request", "_approval_response")


def claims(data: Mapping[str, Any]) -> bool:
    """Whether `data` is a Responses item, or a message with Responses content parts."""
    if "role" in data:
        return bool(part_types(data) & _PARTS)
    # A content block of another format may have such a type, but none of these keys.
    return _is_item(data) and any(key in data for key in ("call_id", "summary", "status", "id"))


def add(data: dict[str, Any], draft: Draft) -> None:
    """Add a Responses item to `draft`. Items with no chat equivalent are skipped with a warning."""
    kind = data.get("type")
    if kind in _CALLS:
        draft.add_call(draft.call(data), created_at=draft.take_time(data))
    elif kind in _RESULTS:
        output = data.get("output", "")
        content = _content(output) if isinstance(output, list) else as_text(output)
        time = draft.take_time(data)
        draft.add_beside_call(Message("tool", content, tool_call_id=data.get("call_id"), created_at=time))
    elif _is_item(data):
        draft.note(f"Skipped a {kind!r:.40} item, which has no chat message")
    else:
        if "content" in data:
            data["content"] = _content(data["content"])
        openai.add({key: value for key, value in data.items() if key not in ("type", "status")}, draft)


def _is_item(data: Mapping[str, Any]) -> bool:
    kind = data.get("type")
    return isinstance(kind, str) and (kind in _SERVER_ITEMS or kind.endswith(_SERVER_ENDINGS))


def _content(content: Any) -> Any:
    return simplest(list(map(_part, content))) if isinstance(content, list) else content


def _part(part: Any) -> Any:
    kind = part.get("type") if isinstance(part, dict) else None
    if kind in ("input_text", "output_text"):
        return {"type": "text", "text": part.get("text")}
    if kind == "input_image" and part.get("image_url"):
        detail = {"detail": part["detail"]} if part.get("detail") else {}
        return {"type": "image_url", "image_url": {"url": part["image_url"], **detail}}
    return part
