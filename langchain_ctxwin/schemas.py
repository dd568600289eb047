"""The schemas that a request carries: its tools, and the format of its reply."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from shared_core.counters.base import Tool

_FORMAT_KEYS = ("response_format", "output_format", "response_json_schema", "response_schema")
_HINTS = ("readOnlyHint", "destructiveHint")
_FORMAT_HOLDERS = ("output_config", "text")


def request_schemas(arguments: Mapping[str, Any]) -> list[Tool]:
    """What the core counts as `tools`, for a model that is called with these keyword arguments."""
    holders = [holder for key in _FORMAT_HOLDERS if isinstance(holder := arguments.get(key), Mapping)]
    formats = [*map(arguments.get, _FORMAT_KEYS), *(holder.get("format") for holder in holders)]
    body = next(filter(None, map(_format_body, formats)), None)
    tools = tool_schemas(arguments.get("tools"))
    return [*tools, {"type": "json_schema", "json_schema": body}] if body else tools


def tool_schemas(tools: Sequence[Any] | None) -> list[Tool]:
    """Convert tools, in any form that `bind_tools` takes or makes, to OpenAI schemas for counting."""
    return [_tool_schema(tool) for tool in tools or ()]


def _tool_schema(tool: Any) -> Tool:
    try:
        schema = convert_to_openai_tool(tool)
    except ValueError:
        built_in: Tool = tool  # a provider's own tool, which the core counts or refuses
        return built_in
    hints = annotations_of(tool)
    return {**schema, "annotations": hints} if hints and "function" in schema else schema


def annotations_of(tool: Any) -> dict[str, Any]:
    """A tool's MCP hints. langchain-mcp-adapters puts them in its `metadata`."""
    given = tool.get("annotations") if isinstance(tool, Mapping) else getattr(tool, "metadata", None)
    return {name: given[name] for name in _HINTS if name in given} if isinstance(given, Mapping) else {}


def _format_body(given: Any) -> Mapping[str, Any] | None:
    if isinstance(given, type) and issubclass(given, BaseModel):
        return {"name": given.__name__, "schema": given.model_json_schema()}
    if isinstance(given, type):
        function = convert_to_openai_tool(given)["function"]
        return {"name": function["name"], "schema": function["parameters"]}
    if not isinstance(given, Mapping) or given.get("type") in ("text", "json_object"):
        return None
    body = given.get("json_schema", given)
    if "schema" in body:
        return {"name": "", **{key: value for key, value in body.items() if key != "type"}}
    return {"name": body.get("title", ""), "schema": body}
