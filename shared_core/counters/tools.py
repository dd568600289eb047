"""Checks tool schemas, and writes them out as a model reads them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from shared_core.counters.base import Tool
from shared_core.errors import InvalidOptionError

_SHAPE = '{"type": "function", "function": {"name": ..., "description": ..., "parameters": {...}}}'
_SCHEMA = '{"type": "json_schema", "json_schema": {"name": ..., "schema": {...}}}'
_SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}
# Definitions that each use the next one twice would otherwise be inlined an exponential number of times.
_MOST_REFERENCES = 10_000


def serialized(tools: Sequence[Tool]) -> str:
    """`tools` as JSON: a cache key that stays right when the caller edits a schema in place."""
    if isinstance(tools, str | bytes) or not isinstance(tools, Sequence):
        raise InvalidOptionError(f"tools must be a list of dicts like {_SHAPE}, not {type(tools).__name__}.")
    try:
        return json.dumps(list(tools), default=_as_dict)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidOptionError(f"tools must be dicts of JSON data like {_SHAPE}: {error}.") from None


def definitions(tools: str) -> list[Tool]:
    """The name, description and parameters of each serialized function. Other tools are kept whole."""
    return [_definition(f"tools[{position}]", tool) for position, tool in enumerate(json.loads(tools))]


def unannotated(tool: Tool) -> Tool:
    """An OpenAI-format tool without MCP's `annotations`, which no model is shown."""
    function = {key: value for key, value in tool["function"].items() if key != "annotations"}
    return {key: value for key, value in tool.items() if key != "annotations"} | {"function": function}


def as_json(tools: list[Tool]) -> str:
    """The tools as JSON in OpenAI's `{"type": "function", ...}` wrapper, one on each line."""
    wrapped = ({"type": "function", "function": tool} if _is_function(tool) else tool for tool in tools)
    return "\n".join(map(_literal, wrapped))


def as_bare_json(tools: list[Tool]) -> str:
    """The tools or response schemas as JSON with no wrapper, one on each line."""
    return "\n".join(_literal(tool.get("schema", {}) if is_schema(tool) else tool) for tool in tools)


def as_compact_json(tools: list[Tool]) -> str:
    """The tools as one JSON array with no spaces."""
    return json.dumps(tools, ensure_ascii=False, separators=(",", ":"))


def as_outline(schemas: list[Tool]) -> str:
    """Response schemas as OpenAI shows them to a model, without the keywords that decoding enforces."""
    return "\n".join(
        f"{schema.get('name') or ''}{' ' * bool(schema.get('description'))}{schema.get('description') or ''}"
        + json.dumps(_unconstrained(schema.get("schema", {})), ensure_ascii=False, separators=(",", ":"))
        for schema in schemas
    )


def as_typescript(
    tools: list[Tool], *, multiline: bool = False, described: bool = False, titles: bool = False
) -> str:
    """The tools as the TypeScript that OpenAI shows a model. Every space and line break changes the count.

    `described` shows the description of the parameters as a whole, and `titles` each one's title.
    """
    entries = (
        _Function(tool, multiline, titles).declaration(described) if _is_function(tool) else as_json([tool])
        for tool in tools
    )
    return "namespace functions {\n\n" + "\n\n".join(entries) + "\n\n} // namespace functions"


def is_schema(tool: Tool) -> bool:
    """Whether this entry of a tool list is the schema of the response."""
    return tool.get("type") == "json_schema"


def with_response_format(tools: Sequence[Tool], response_format: Any) -> Sequence[Tool]:
    """`tools`, and the schema in `response_format` (a dict, or a Pydantic class) if it has one."""
    if isinstance(response_format, type) and hasattr(response_format, "model_json_schema"):
        body = {"name": response_format.__name__, "schema": response_format.model_json_schema()}
        response_format = {"type": "json_schema", "json_schema": body}
    kind = response_format.get("type") if isinstance(response_format, Mapping) else None
    if response_format is None or kind in ("text", "json_object"):
        return tools
    if kind != "json_schema":
        raise InvalidOptionError(
            f"response_format must be a Pydantic class or a dict like {_SCHEMA}, not {response_format!r:.60}."
        )
    return [*json.loads(serialized(tools or ())), response_format]


def _unconstrained(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_unconstrained, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        key: _unconstrained(value)
        for key, value in schema.items()
        if key not in ("required", "additionalProperties") or isinstance(value, dict)
    }


def _as_dict(value: object) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise TypeError(f"found a {type(value).__name__}")
    return dict(value)


def _is_function(tool: Tool) -> bool:
    return "type" not in tool


def _definition(where: str, tool: Any) -> Tool:
    if not isinstance(tool, dict):
        raise InvalidOptionError(f"{where} must be a dict like {_SHAPE}, not {type(tool).__name__}.")
    kind = tool.get("type", "function")
    if kind == "json_schema":
        body = tool.get("json_schema", tool)
        if not isinstance(body, dict) or not isinstance(body.get("schema", {}), dict):
            raise InvalidOptionError(f"{where} holds no response schema. Give a dict like {_SCHEMA}.")
        return {**body, "type": kind}
    if kind != "function" and "input_schema" not in tool:
        if not isinstance(kind, str) or kind == "object":
            raise InvalidOptionError(f"{where}.type is {kind!r:.60}. Give a dict like {_SHAPE}.")
        return tool
    function = tool.get("function", tool)
    if not isinstance(function, dict) or not isinstance(function.get("name"), str) or not function["name"]:
        raise InvalidOptionError(f"{where} has no function name. Give a dict like {_SHAPE}.")
    found = {"name": function["name"]}
    parameters = function.get("parameters", function.get("input_schema", function.get("inputSchema")))
    for key, value, expected, wanted in (
        ("description", function.get("description"), str, "a string"),
        ("parameters", parameters, dict, "a JSON Schema dict"),
    ):
        if isinstance(value, expected):
            found[key] = value
        elif value is not None:
            raise InvalidOptionError(f"{where}.function.{key} must be {wanted}, not {type(value).__name__}.")
    return found


class _Function:
    def __init__(self, tool: Tool, multiline: bool, titles: bool) -> None:
        self._tool = tool
        self._root = tool.get("parameters", {})
        self._multiline = multiline
        self._titles = titles
        self._open: list[str] = []
        self._references = 0

    def declaration(self, described: bool) -> str:
        kind = self._type(self._root)
        argument = "" if kind in ("object", "any") else f"_: {_comment(self._root) * described}{kind}"
        return f"{_comment(self._tool)}type {self._tool['name']} = ({argument}) => any;"

    def _type(self, schema: Any) -> str:
        if not isinstance(schema, dict):
            return "any"
        if isinstance(schema.get("$ref"), str):
            return self._inlined(schema["$ref"])
        if "const" in schema:
            return _literal(schema["const"])
        if isinstance(schema.get("enum"), list):
            return " | ".join(map(_literal, schema["enum"]))
        for key, joiner in (("anyOf", " | "), ("oneOf", " | "), ("allOf", " & ")):
            if isinstance(schema.get(key), list) and "properties" not in schema:
                return joiner.join(map(self._type, schema[key]))
        kind = schema.get("type", "object" if "properties" in schema else None)
        if isinstance(kind, list):
            return " | ".join(self._named(name, schema) for name in dict.fromkeys(map(str, kind)))
        return self._named(str(kind), schema)

    def _named(self, kind: str, schema: dict[str, Any]) -> str:
        if kind == "array":
            return self._type(schema.get("items")) + "[]"
        return self._object(schema) if kind == "object" else _SCALARS.get(kind, "any")

    def _object(self, schema: dict[str, Any]) -> str:
        properties, required = schema.get("properties"), schema.get("required")
        if not properties or not isinstance(properties, dict):
            return "object"
        required = required if isinstance(required, list) else []
        fields = [
            (
                _comment(value, "title") * self._titles + _comment(value),
                f"{name}{'' if name in required else '?'}: {self._type(value)}",
                _default(value),
            )
            for name, value in properties.items()
        ]
        if self._multiline or any(comment or default for comment, _, default in fields):
            return (
                "{\n" + "".join(f"{comment}{field},{default}\n" for comment, field, default in fields) + "}"
            )
        return "{ " + ", ".join(field for _, field, _ in fields) + " }"

    def _inlined(self, reference: str) -> str:
        self._references += 1
        if reference in self._open or self._references > _MOST_REFERENCES:
            return "any"
        target = self._root
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        self._open.append(reference)
        kind = self._type(target)
        self._open.pop()
        return kind


def _comment(schema: Any, key: str = "description") -> str:
    text = schema.get(key) if isinstance(schema, dict) else None
    return "".join(f"// {line.strip()}\n" for line in str(text or "").split("\n") if line.strip())


def _default(schema: Any) -> str:
    if not isinstance(schema, dict) or "default" not in schema:
        return ""
    value = schema["default"]
    return f" // default: {value if isinstance(value, str) else _literal(value)}"


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
