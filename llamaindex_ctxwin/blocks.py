"""Converts a message's blocks to content parts and tool calls, and back.

A *layout* holds the remainder, one slot a block: `of` names the type of part that fills the slot, and the
other keys are the fields that the part does not give. It holds none of the parts' content.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from llama_index.core.base.llms import types
from pydantic import TypeAdapter, ValidationError

from llamaindex_ctxwin.calls import arguments_text, parsed_arguments
from llamaindex_ctxwin.media import DATA_FIELD, Fields, media_fields, media_part, plain_fields
from shared_core.frozen import freeze, thaw
from shared_core.messages import REASONING_PARTS, TEXT_PARTS, Part, ToolCall

Slot = Mapping[str, Any]

HAS_CALL_BLOCKS = hasattr(types, "ToolCallBlock")
_BLOCK: TypeAdapter[Any] = TypeAdapter(types.ContentBlock)
_CALL = "call"
_INFORMATION = "additional_information"
# Other frameworks repeat a message's tool calls among its parts.
_CALL_PARTS = frozenset({"tool_use", "tool_call", "function_call"})


@dataclass
class Contents:
    """The parts and calls of one message."""

    parts: list[Part] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)

    def take_apart(self, blocks: Iterable[Any]) -> list[Slot]:
        """Add what `blocks` hold, and return their layout."""
        return [self._slot(block) for block in blocks]

    def usual_layout(self) -> list[Slot]:
        """The default layout: the parts in order, then the calls. Only other layouts are stored."""
        kinds = [part["type"] for part in self.parts] + [_CALL] * len(self.calls)
        return [{"of": kind} for kind in kinds]

    def assemble(self, layout: Sequence[Slot] | None) -> list[Any]:
        """Use up the parts and calls to make blocks. Those with no slot go last."""
        placed = [self._fill(slot) for slot in layout or ()]
        if layout is not None:
            self.parts = [part for part in self.parts if part.get("text") != ""]
        placed += [self._fill(slot) for slot in self.usual_layout()]
        return [block for fields in placed if fields for block in _validated(fields)]

    def _slot(self, block: Any) -> Slot:
        kind = block.block_type
        if kind == "tool_call":
            return self._call_slot(block)
        if kind == "citable":
            return {**freeze(dict(block, content=None), "blocks"), "content": self.take_apart(block.content)}
        if kind == "text":
            self.parts.append({"type": "text", "text": block.text})
            return {"of": "text"}
        if kind == "thinking":
            return self._thinking_slot(block)
        if kind in DATA_FIELD:
            fields = plain_fields(block)
            self.parts.append(part := media_part(fields))
            derived = media_fields(part) or {}
            if fields["url"] and "url" not in derived and not fields[DATA_FIELD[kind]]:
                # A data URL: the part has its bytes, so only its header is kept.
                fields["url"] = fields["url"].partition(",")[0] + ","
            return {"of": part["type"], **{k: v for k, v in fields.items() if v != derived.get(k)}}
        return dict(freeze(block, "blocks", str))

    def _call_slot(self, block: Any) -> Slot:
        call_id = block.tool_call_id or block.tool_name
        self.calls.append(ToolCall(call_id, block.tool_name, arguments_text(block.tool_kwargs)))
        slot: Fields = {"of": _CALL}
        if not isinstance(block.tool_kwargs, str):
            slot["parsed"] = True
        if not block.tool_call_id:
            slot["tool_call_id"] = block.tool_call_id
        return slot

    def _thinking_slot(self, block: Any) -> Slot:
        information = dict(block.additional_information)
        kind = "thinking" if isinstance(information.get("signature"), str) else "reasoning"
        signed = {"signature": information.pop("signature")} if kind == "thinking" else {}
        text = {} if block.content is None else {kind: block.content}
        self.parts.append({"type": kind, **text, **signed})
        rest = {"num_tokens": block.num_tokens, _INFORMATION: information or None}
        return {"of": kind, **{name: value for name, value in rest.items() if value is not None}}

    def _fill(self, slot: Slot) -> Fields | None:
        own: Fields = thaw(slot)
        kind = own.pop("of", None)
        if kind is None:
            if own["block_type"] == "citable":
                own["content"] = [fields for fields in map(self._fill, own["content"]) if fields]
            return own
        if kind == _CALL:
            return _call_fields(self.calls.pop(0), own) if self.calls else None
        position = next((n for n, part in enumerate(self.parts) if part["type"] == kind), None)
        fields = None if position is None else _part_fields(self.parts.pop(position))
        return _merged(fields, own) if fields else None


def loosened(layout: Sequence[Slot]) -> list[Slot]:
    """`layout` without the details that may be wrong once parts have been cut or removed."""
    sure = (*REASONING_PARTS, _CALL)
    return [slot if slot["of"] in sure else {"of": slot["of"]} for slot in layout if "of" in slot]


def _call_fields(call: ToolCall, own: Fields) -> Fields:
    arguments = parsed_arguments(call) if own.pop("parsed", False) else call.arguments
    fields = {"tool_call_id": call.id, "tool_name": call.name, "tool_kwargs": arguments}
    return {"block_type": "tool_call", **fields, **own}


def _part_fields(part: Part) -> Fields | None:
    kind = part["type"]
    if kind in TEXT_PARTS:
        return {"block_type": "text", "text": part["text"]}
    if kind in _CALL_PARTS:
        return None
    if kind in REASONING_PARTS:
        rest = {key: thaw(value) for key, value in part.items() if key != "type"}
        text = rest.pop(kind) if isinstance(rest.get(kind), str) else None
        return {"block_type": "thinking", "content": text, _INFORMATION: rest}
    text = part.get("text", part.get("refusal"))
    return media_fields(part) or {"block_type": "text", "text": text or _left_out(kind)}


def _merged(fields: Fields, own: Fields) -> Fields:
    if _INFORMATION in own:
        own[_INFORMATION].update(fields[_INFORMATION])
    if own.get("path") and not os.path.isfile(own["path"]):
        # The file is gone, so the copy in the log is sent.
        return fields
    url = own.get("url") or ""
    if url.startswith("data:") and url.endswith(","):
        own["url"] += fields[DATA_FIELD[fields["block_type"]]].decode()
    return {**fields, **own}


def _validated(fields: Fields) -> list[Any]:
    try:
        return [_BLOCK.validate_python(fields)]
    except ValidationError:
        # Another framework, or a later LlamaIndex, stored what this one has no block for.
        kind = fields["block_type"]
        return [types.TextBlock(text=_left_out(kind))] if kind in DATA_FIELD else []


def _left_out(kind: str) -> str:
    return f"[{kind} left out]"
