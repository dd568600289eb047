"""Anthropic's Messages API, where tool calls and results are blocks."""

from collections.abc import Mapping
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.providers.reader import from_anthropic
from shared_core.transcripts.dialects import openai
from shared_core.transcripts.dialects.drafts import Draft, part_types

_BLOCKS = frozenset({"tool_use", "tool_result", "thinking", "redacted_thinking", "image", "document"})


def claims(data: Mapping[str, Any]) -> bool:
    """Whether `data` has one of Anthropic's content blocks, and none of OpenAI's tool fields."""
    return "role" in data and not _is_openai(data) and bool(part_types(data) & _BLOCKS)


def add(data: dict[str, Any], draft: Draft) -> None:
    """Add an Anthropic message to `draft`. Each tool result becomes a message of its own."""
    if _is_openai(data):
        raise InvalidMessageError("tool_calls and tool_call_id are OpenAI's format, not Anthropic's.")
    try:
        messages = from_anthropic([openai.tidied(data, draft)])
    except InvalidMessageError as error:
        raise InvalidMessageError(str(error).removeprefix("messages[0]: ")) from None
    for message in messages:
        draft.add(message)


def _is_openai(data: Mapping[str, Any]) -> bool:
    return any(data.get(key) for key in ("tool_calls", "tool_call_id", "function_call"))
