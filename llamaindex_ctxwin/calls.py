"""Tool calls, which LlamaIndex keeps in blocks, in `additional_kwargs["tool_calls"]`, or in both."""

import json
from collections.abc import Mapping
from typing import Any

from llama_index.core.llms.llm import ToolSelection

from shared_core.errors import InvalidMessageError
from shared_core.frozen import thaw
from shared_core.messages import ToolCall

_BODIES = ("function", "custom")
_NAMES = ("name", "tool_name")
_ARGUMENTS = ("arguments", "input", "args", "parameters", "tool_kwargs")
_IDS = ("call_id", "id", "toolUseId", "tool_id", "tool_call_id")


def arguments_text(arguments: Any) -> str:
    if isinstance(arguments, str):
        return arguments
    return json.dumps(arguments or {}, ensure_ascii=False, default=str)


def parsed_arguments(call: ToolCall) -> Any:
    """The arguments as a dict, or as they are if they are no JSON object."""
    try:
        parsed = json.loads(call.arguments)
    except ValueError:
        return call.arguments
    return parsed if isinstance(parsed, dict) else call.arguments


def listed_call(listed: Any) -> ToolCall:
    """The call in one provider-shaped item of `additional_kwargs["tool_calls"]`."""
    body = _body(listed) if isinstance(listed, Mapping) else {}
    name = next((body[key] for key in _NAMES if isinstance(body.get(key), str)), None)
    if name is None:
        raise InvalidMessageError("additional_kwargs['tool_calls'] holds a call with no tool name.")
    arguments = next((body[key] for key in _ARGUMENTS if key in body), None)
    # Where a provider gives no id, LlamaIndex answers the call under the tool's name.
    call_id = next((listed[key] for key in _IDS if listed.get(key)), name)
    return ToolCall(call_id, name, arguments_text(arguments), provider_fields(listed))


def provider_fields(listed: Any) -> dict[str, Any]:
    """What an OpenAI-shaped call holds besides the call, such as a thought signature."""
    if not isinstance(listed, Mapping) or _body(listed) is listed:
        return {}
    fields = {key: value for key, value in listed.items() if key not in ("id", "index", "type", *_BODIES)}
    return {**fields, "type": "custom"} if "custom" in listed else fields


def hollowed(listed: Any, call: ToolCall, given: object) -> dict[str, Any]:
    """`listed` (the call `given`, as plain data) without the arguments and fields that `call` holds."""
    shape = thaw(listed)
    hollow = {"shape": shape, "selection": True} if isinstance(given, ToolSelection) else {"shape": shape}
    if not isinstance(shape, dict):
        return hollow
    for name in call.extra.keys() - {"type"}:
        shape.pop(name, None)
    body = _body(shape)
    for key in _ARGUMENTS:
        if key in body and arguments_text(body[key]) == call.arguments:
            return {**hollow, "key": key, "parsed": not isinstance(body.pop(key), str)}
    return hollow


def filled(hollow: Mapping[str, Any], call: ToolCall) -> Any:
    """The reverse of `hollowed`, with the arguments that `call` has at this moment."""
    shape = thaw(hollow["shape"])
    if "key" in hollow:
        _body(shape)[hollow["key"]] = parsed_arguments(call) if hollow["parsed"] else call.arguments
    if hollow.get("selection"):
        return ToolSelection(**shape)
    return {**shape, **thaw(call.extra)} if call.extra else shape


def _body(listed: Mapping[str, Any]) -> Any:
    return next((listed[key] for key in _BODIES if isinstance(listed.get(key), Mapping)), listed)
