"""Reads an LLM call's tool schemas and billed prompt tokens, which each client reports in its own way."""

from collections.abc import Mapping
from typing import Any

from llama_index.core.base.llms.types import ChatResponse

from shared_core.counters.base import Tool
from shared_core.providers.server_tools import ran_server_tools

# Each row sums to the whole prompt: Anthropic and Bedrock list cached tokens apart.
_PROMPT_FIELDS = (
    ("prompt_tokens",),
    ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
    ("prompt_token_count",),
)


def billed_tokens(response: ChatResponse | None) -> int:
    """The prompt tokens that `response` reports. 0 if it reports none, or a figure that would mislead."""
    if response is None:
        return 0
    raw, extra = response.raw, response.additional_kwargs
    for usage in (_field(raw, "usage"), _field(raw, "usage_metadata"), extra.get("usage"), extra):
        if _is_misleading(usage, streamed=response.delta is not None):
            return 0
        for names in _PROMPT_FIELDS:
            if _field(usage, names[0]) is not None:
                return sum(_field(usage, name) or 0 for name in names)
    return 0


def _is_misleading(usage: object, *, streamed: bool) -> bool:
    if ran_server_tools(usage):
        return True
    # Anthropic's last event may leave out the cached tokens, and its client keeps only the others.
    return streamed and _field(usage, "cache_read_input_tokens", 0) is None


def request_schemas(arguments: Mapping[str, Any]) -> list[Tool] | None:
    """The call's tools and response schema, or None if something in it is billed but cannot be counted."""
    tools = list(arguments.get("tools") or ())
    if not all(isinstance(tool, Mapping) and tool.get("type", "function") == "function" for tool in tools):
        return None
    reply = arguments.get("response_format")
    if reply is not None and not isinstance(reply, Mapping):
        return None
    return [*tools, reply] if reply and reply.get("type") == "json_schema" else tools


def _field(holder: object, name: str, default: object = None) -> Any:
    return holder.get(name, default) if isinstance(holder, Mapping) else getattr(holder, name, default)
