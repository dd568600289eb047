"""Converts the core's `Message` to a LangChain message."""

from collections.abc import Mapping
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, ChatMessage

from langchain_ctxwin.convert.calls import INVALID, unpack_call, unpack_raw
from langchain_ctxwin.convert.content import unpack_content
from langchain_ctxwin.convert.kinds import BLANKS, CLASSES, NATIVE, OPENAI_ROLE, chat_role
from shared_core.frozen import EMPTY, thaw
from shared_core.messages import ORIGIN, Message


def to_send(message: Message) -> BaseMessage:
    """Convert `message` for a model. `response_metadata["ctxwin"]` says if ctxwin wrote or changed it."""
    kind, fields = fields_of(message)
    # No validation: it would rewrite what was stored, for instance by parsing raw calls again.
    return kind.model_construct(**fields)


def fields_of(message: Message) -> tuple[type[BaseMessage], dict[str, Any]]:
    """The class of `to_send(message)`, and its fields."""
    notes = message.native.get(NATIVE, EMPTY)
    origin = message.metadata.get(ORIGIN)
    changed = origin is not None
    kind = (
        ChatMessage if "role" in notes and chat_role(notes["role"]) == message.role else CLASSES[message.role]
    )
    fields = {
        **BLANKS[kind],
        "response_metadata": {},
        **(thaw(notes["fields"]) if "fields" in notes else EMPTY),
        "content": unpack_content(message, notes.get("blocks", ()), changed=changed),
        "additional_kwargs": _kwargs(message, notes, changed=changed),
        "name": (message.name or "") if message.role == "function" else message.name,
        "id": notes.get("id", message.id),
    }
    if kind is ChatMessage:
        fields["role"] = notes["role"]
    elif kind is AIMessage:
        fields.update(_calls(message, notes, changed=changed))
    elif message.role == "tool":
        fields["tool_call_id"] = message.tool_call_id
    if notes.get("documents"):
        fields["artifact"] = [Document(**document) for document in fields["artifact"]]
    if changed:
        fields["response_metadata"][ORIGIN] = origin
    return kind, fields


def as_given(message: Message) -> BaseMessage:
    """Convert a stored `message` back as it was given, with its pin and metadata in `additional_kwargs`."""
    given = to_send(message)
    settings = {"pinned": message.pinned, "metadata": thaw(message.metadata)}
    settings = {key: value for key, value in settings.items() if value}
    settings.update(thaw(message.native.get(NATIVE, EMPTY).get("settings", EMPTY)))
    if settings:
        given.additional_kwargs[ORIGIN] = settings
    return given


def _kwargs(message: Message, notes: Mapping[str, Any], *, changed: bool) -> dict[str, Any]:
    kwargs: dict[str, Any] = thaw(notes["additional_kwargs"]) if "additional_kwargs" in notes else {}
    # LangChain's clients test for a key, not its value, and would send or trip over a null.
    if message.extra:
        kwargs.update({key: thaw(value) for key, value in message.extra.items() if value is not None})
    if message.role == "developer" and "role" not in notes:
        kwargs[OPENAI_ROLE] = "developer"
    if changed:
        kwargs.pop("tool_calls", None)
    elif "raw_calls" in notes:
        kwargs["tool_calls"] = unpack_raw(notes["raw_calls"], message.tool_calls)
    return kwargs


def _calls(message: Message, notes: Mapping[str, Any], *, changed: bool) -> dict[str, Any]:
    call_notes = notes.get("calls", ())
    calls = [
        unpack_call(call, call_notes[n] if n < len(call_notes) else EMPTY, changed=changed)
        for n, call in enumerate(message.tool_calls)
    ]
    return {
        "tool_calls": [call for call in calls if call["type"] != INVALID],
        "invalid_tool_calls": [call for call in calls if call["type"] == INVALID],
    }
