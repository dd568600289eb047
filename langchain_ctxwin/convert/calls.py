"""Converts tool calls, which LangChain may hold three times: parsed, raw, and as content blocks."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from shared_core.frozen import thaw
from shared_core.messages import ToolCall

INVALID = "invalid_tool_call"
_ARGUMENT_KEYS = ("args", "input", "arguments", "partial_json")


def pack_calls(given: Sequence[Mapping[str, Any]]) -> tuple[list[ToolCall], list[dict[str, Any]]]:
    """Convert LangChain's tool calls. Also returns, for each, the fields that `unpack_call` needs back."""
    calls, notes = [], []
    for fields in given:
        arguments = (fields.get("args") or "") if fields.get("type") == INVALID else spell(fields.get("args"))
        call = ToolCall(fields.get("id") or "", fields.get("name") or "", arguments)
        note = {"type": INVALID} if fields.get("type") == INVALID and parse(arguments) is not None else {}
        derived = unpack_call(call, note, changed=False)
        note.update({key: value for key, value in fields.items() if derived.get(key) != value})
        calls.append(call)
        notes.append(note)
    return calls, notes


def unpack_call(call: ToolCall, note: Mapping[str, Any], *, changed: bool) -> dict[str, Any]:
    args = None if note.get("type") == INVALID else parse(call.arguments or "{}")
    if args is None:
        fields = {"type": INVALID, "id": call.id, "name": call.name, "args": call.arguments, "error": None}
        return fields if changed else {**fields, **thaw(note)}
    return {
        "name": call.name,
        "args": args,
        "id": call.id,
        "type": "tool_call",
        **({} if changed else thaw(note)),
    }


def hollow(copy: Mapping[str, Any], call: ToolCall) -> dict[str, Any]:
    """Describe `copy`, another form of `call`, without the arguments that `call` already holds."""
    spellings = _spellings(call)
    holes = {
        key: spellings.index(copy[key]) for key in _ARGUMENT_KEYS if key in copy and copy[key] in spellings
    }
    return {"rest": {key: value for key, value in copy.items() if key not in holes}, "holes": holes}


def fill(note: Mapping[str, Any], call: ToolCall, *, changed: bool) -> dict[str, Any]:
    """Rebuild the copy that `hollow` described. If ctxwin `changed` the call, it gets the new arguments."""
    spellings = _spellings(call)
    copy: dict[str, Any] = thaw(note["rest"])
    if changed:
        copy.update({key: spellings[isinstance(copy[key], dict)] for key in _ARGUMENT_KEYS if copy.get(key)})
    copy.update({key: spellings[style] for key, style in note["holes"].items()})
    return copy


def pack_raw(raw: Any, calls: Sequence[ToolCall]) -> list[Any] | None:
    """Notes on `additional_kwargs["tool_calls"]`, or None unless it repeats `calls` one for one."""
    if not isinstance(raw, list) or not calls or len(raw) != len(calls):
        return None
    raw = [item.model_dump(exclude_none=True) if hasattr(item, "model_dump") else item for item in raw]
    if not all(isinstance(item, Mapping) and isinstance(item.get("function"), Mapping) for item in raw):
        return None
    return [
        {**item, "function": hollow(item["function"], call)} for item, call in zip(raw, calls, strict=True)
    ]


def unpack_raw(notes: Sequence[Mapping[str, Any]], calls: Sequence[ToolCall]) -> list[dict[str, Any]]:
    return [
        {**thaw(note), "function": fill(note["function"], call, changed=False)}
        for note, call in zip(notes, calls, strict=False)
    ]


def spell(args: Any) -> str:
    """`args` as the JSON text that LangChain sends, which is what must be counted."""
    return json.dumps(args, ensure_ascii=False, default=str, skipkeys=True)


def parse(arguments: str) -> dict[str, Any] | None:
    try:
        args = json.loads(arguments)
    except (ValueError, RecursionError):
        return None
    return args if isinstance(args, dict) else None


def _spellings(call: ToolCall) -> tuple[Any, ...]:
    """Stored notes refer to these by position."""
    args = parse(call.arguments) or {}
    return call.arguments, args, json.dumps(args, ensure_ascii=False, separators=(",", ":"))
