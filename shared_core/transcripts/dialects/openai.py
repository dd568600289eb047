"""OpenAI's chat format: messages with `role` and `content`. Other dialects translate into it."""

from collections.abc import Mapping
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.messages import REASONING_FIELDS, Message
from shared_core.transcripts.dialects.drafts import Draft, listed, mapping, part_types
from shared_core.transcripts.roles import role_of

SENT_KEYS = ("function_call", "refusal", "audio", *REASONING_FIELDS)
_CONTENT_KEYS = ("content", "tool_calls", "function_call", "refusal", "audio")
_OWN_KEYS = frozenset(
    {"role", "name", "tool_call_id", "id", "pinned", "reasoning_tokens", "cache_control", "extra_content"}
    | {*_CONTENT_KEYS, *SENT_KEYS}
)
_TEXT_KEYS = ("text", "message", "parts", "value", "body")


def claims(data: Mapping[str, Any]) -> bool:
    """Whether `data` has a role, which is all that this dialect needs."""
    return "role" in data


def add(data: dict[str, Any], draft: Draft) -> None:
    """Add an OpenAI-format message to `draft`."""
    if foreign := part_types(data) & {"tool_use", "tool_result"}:
        raise InvalidMessageError(f"a {min(foreign)} block is Anthropic's format, not OpenAI's.")
    if isinstance(calls := data.get("tool_calls"), list):
        data["tool_calls"] = [draft.call(call) if _is_flat(call) else call for call in calls]
    if role_of(data.get("role")) == "tool" and data.get("tool_call_id") is None:
        data["tool_call_id"] = _take_call_id(data, draft)
    fields = tidied(data, draft)
    if calls is None:
        fields.pop("tool_calls", None)
    draft.add(Message.from_openai(fields))


def _is_flat(call: Any) -> bool:
    return isinstance(call, dict) and "name" in call and not call.keys() & {"function", "custom"}


def _take_call_id(result: dict[str, Any], draft: Draft) -> Any:
    """The call id of a result with no `tool_call_id`. SWE-agent puts it in a list, and tau2 in `id`."""
    if ids := listed(result.pop("tool_call_ids", None), "tool_call_ids"):
        if len(ids) > 1:
            draft.note("Gave a result that names several calls to the first of them")
        return ids[0]
    open_ids = [call.id for call in draft.open_calls]
    if result.get("id") == "" and open_ids:
        result["id"] = open_ids[0]
    return result.pop("id") if result.get("id") in open_ids else None


def tidied(data: dict[str, Any], draft: Draft) -> dict[str, Any]:
    """`data` with a standard role name and a parsed time.

    Unknown fields go to `metadata`, which is not sent.
    """
    if "role" in data and not any(key in data for key in _CONTENT_KEYS):
        raise InvalidMessageError("content is missing.")
    if not data.get("content") and (key := next((key for key in _TEXT_KEYS if data.get(key)), None)):
        raise InvalidMessageError(f"content is empty, and {key} is not. Put the text under content.")
    time, metadata = draft.take_time(data), mapping(data.pop("metadata", None), "metadata")
    fields = {key: value for key, value in data.items() if key in _OWN_KEYS}
    metadata |= {key: value for key, value in data.items() if key not in _OWN_KEYS and value is not None}
    if "role" in fields:
        fields["role"] = role_of(fields["role"])
    if type(fields.get("id")) is int:
        fields["id"] = str(fields["id"])
    return {**fields, "created_at": time, "metadata": metadata}
