"""LangChain's messages, as `messages_to_dict`, `dumpd` and `model_dump` write them."""

from collections.abc import Mapping
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.messages import ORIGIN
from shared_core.transcripts.dialects import openai
from shared_core.transcripts.dialects.drafts import Draft, listed, mapping, simplest

_KINDS = ("human", "ai", "system", "tool", "function", "chat", "remove")
_CALL_BLOCKS = ("tool_use", "tool_call", "invalid_tool_call", "function_call")
_MADE_UP_IDS = ("lc_", "run-")


def claims(data: Mapping[str, Any]) -> bool:
    """Whether `data` is a serialised LangChain message."""
    if "lc" in data:
        return _kind(data) in _KINDS
    if "role" in data and _kind(data) != "chat":
        return False
    return _kind(data) in _KINDS and ("content" in data or isinstance(data.get("data"), dict))


def add(data: dict[str, Any], draft: Draft) -> None:
    """Add a serialised LangChain message to `draft`."""
    if (kind := _kind(data)) not in _KINDS:
        raise InvalidMessageError(f"a LangChain message needs a type: one of {', '.join(_KINDS[:-1])}.")
    if kind == "remove":
        raise InvalidMessageError("a RemoveMessage is an edit, not a message. Save the history after it.")
    inner = data.pop("kwargs" if "lc" in data else "data", None)
    fields = data if inner is None else {**data, "id": None, **mapping(inner, "the message's data")}
    kwargs = mapping(fields.get("additional_kwargs"), "additional_kwargs")
    role = kwargs.get("__openai_role__") or (fields.get("role") if kind == "chat" else kind)
    message = {"role": role, "created_at": draft.take_time(fields) or draft.take_time(kwargs)}
    message |= {
        key: fields[key] for key in ("content", "name", "tool_call_id") if fields.get(key) is not None
    }
    message |= {key: kwargs[key] for key in openai.SENT_KEYS if kwargs.get(key)}
    message |= mapping(kwargs.get(ORIGIN), ORIGIN)
    if fields.get("id") and not str(fields["id"]).startswith(_MADE_UP_IDS):
        message["id"] = fields["id"]
    calls = [call for key in ("tool_calls", "invalid_tool_calls") for call in listed(fields.get(key), key)]
    calls = calls or listed(kwargs.get("tool_calls"), "tool_calls")
    if isinstance(content := message.get("content"), list):
        # The calls may stand a second time among the blocks.
        blocks = [block for block in content if isinstance(block, dict) and block.get("type") in _CALL_BLOCKS]
        message["content"] = simplest([block for block in content if block not in blocks])
        calls = calls or blocks
    if calls:
        message |= {"tool_calls": list(map(draft.call, calls)), "content": message.get("content") or None}
    if fields.get("artifact") is not None:
        draft.note("Skipped a tool's artifact, which no model is sent")
    openai.add(message, draft)


def _kind(data: Mapping[str, Any]) -> str:
    path = data.get("id")
    name = path[-1] if "lc" in data and isinstance(path, list) and path else data.get("type")
    return str(name).strip().lower().removesuffix("chunk").removesuffix("message")
