"""Checks tool schemas, and writes them out as a model reads them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from shared_core.counters.base import Tool
from shared_core.errors import InvalidOptionError

_SHAPE = '{"type": "function", "function": {"name": ..., "description": ..., "parameters": {...}}}'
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


def as_json(tools: list[Tool]) -> str:
    wrapped = ({"type": "function", "function": tool} if _is_function(tool) else tool for tool in tools)
    return "\n".join(map(_literal, wrapped))


def as_typescript(tools: list[Tool], *, multiline: bool = False) -> str:
    """OpenAI's form. Every space and line break here changes the count."""
    entries = (
        _Function(tool, multiline).declaration() if _is_function(tool) else as_json([tool]) for tool in tools
    )
    return "namespace functions {\n\n" + "\n\n".join(entries) + "\n\n} // namespace functions"


def as_multiline_typescript(tools: list[Tool]) -> str:
    return as_typescript(tools, multiline=True)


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
    if kind != "function":
        if not isinstance(kind, str) or kind == "object":
            raise InvalidOptionError(f"{where}.type is {kind!r:.60}. Give a dict like {_SHAPE}.")
        return tool
    function = tool.get("function", tool)
    if not isinstance(function, dict) or not isinstance(function.get("name"), str) or not function["name"]:
        raise InvalidOptionError(f"{where} has no function name. Give a dict like {_SHAPE}.")
    found = {"name": function["name"]}
    for key, value, expected, wanted in (
        ("description", function.get("description"), str, "a string"),
        ("parameters", function.get("parameters", function.get("input_schema")), dict, "a JSON Schema dict"),
    ):
        if isinstance(value, expected):
            found[key] = value
        elif value is not None:
            raise InvalidOptionError(f"{where}.function.{key} must be {wanted}, not {type(value).__name__}.")
    return found


class _Function:
    def __init__(self, tool: Tool, multiline: bool) -> None:
        self._tool = tool
        self._root = tool.get("parameters", {})
        self._multiline = multiline
        self._open: list[str] = []
        self._references = 0

    def declaration(self) -> str:
        kind = self._type(self._root)
        argument = "" if kind in ("object", "any") else f"_: {kind}"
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
                _comment(value),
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


def _comment(schema: Any) -> str:
    text = schema.get("description") if isinstance(schema, dict) else None
    return "".join(f"// {line.strip()}\n" for line in str(text or "").split("\n") if line.strip())


def _default(schema: Any) -> str:
    if not isinstance(schema, dict) or "default" not in schema:
        return ""
    value = schema["default"]
    return f" // default: {value if isinstance(value, str) else _literal(value)}"


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
