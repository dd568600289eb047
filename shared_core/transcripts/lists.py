"""A list of JSON messages, and the request around it, as a conversation."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from shared_core.counters.base import Tool
from shared_core.counters.tools import definitions, serialized
from shared_core.errors import CtxwinError, InvalidMessageError
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.dialects import DIALECTS, openai
from shared_core.transcripts.dialects.drafts import Draft
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading

SESSION_KEYS = ("conversation_id", "session_id", "thread_id")
_SYSTEM_KEYS = ("system", "instructions", "system_prompt")
_ANY_CASE = frozenset({"role", "content", "from", "value", "timestamp", "date", "time"})


def dialect_of(value: Any) -> str | None:
    """The dialect in which `value` is a message, if it is one."""
    if not isinstance(value, dict):
        return None
    data = _respelled(value)
    return next((name for name, dialect in DIALECTS.items() if dialect.claims(data)), None)


def conversation(nodes: Sequence[Node], place: str, reading: Reading, request: Node | None) -> Conversation:
    """Read the messages `nodes` as one conversation.

    `request` is the object around them, if any, which may hold a system prompt and tools.
    """
    draft, body = Draft(reading), request.value if request else {}
    if request and (key := next((key for key in _SYSTEM_KEYS if body.get(key)), None)):
        with placed(request.child(key), draft):
            openai.add({"role": "system", "content": body[key]}, draft)
    if request and body.get("previous_response_id"):
        reading.note("The turns before previous_response_id are not in the file", request.place)
    names = [dialect_of(node.value) for node in nodes]
    forced = reading.format if reading.format in DIALECTS else None
    usual = forced or _format(names, body)
    for node, name in zip(nodes, names, strict=True):
        if not node.is_object:
            raise node.error(f"a message must be an object with role and content, not {node.value!r:.40}.")
        if forced and name not in (None, "openai", forced):
            raise node.error(f"this message is in the format {name}, not {forced}.")
        with placed(node, draft):
            DIALECTS[forced or name or usual].add(_respelled(node.value), draft)
    return Conversation(
        tuple(draft.messages),
        _tools(request) if request else (),
        place,
        format=usual,
        id=label(body, *SESSION_KEYS, "id"),
        title=label(body, "title"),
    )


def label(data: dict[str, Any], *keys: str) -> str:
    """The first string or integer under one of `keys`, as text; "" if there is none."""
    return next((str(data[key]).strip() for key in keys if type(data.get(key)) in (str, int)), "")


@contextmanager
def placed(node: Node, draft: Draft) -> Iterator[None]:
    """A context in which the warnings and errors of `draft` give `node`'s position in the file."""
    draft.place = node.place
    try:
        yield
    except InvalidMessageError as error:
        raise node.error(str(error)) from None
    except RecursionError:
        raise node.error("the message is nested too deeply.") from None


def _respelled(data: dict[str, Any]) -> dict[str, Any]:
    usual = {key: key.strip().lower() for key in data if key.strip().lower() in _ANY_CASE - data.keys()}
    return {usual.get(key, key): value for key, value in data.items()}


def _format(names: Sequence[str | None], body: dict[str, Any]) -> str:
    """The format of a list whose messages are in the dialects `names`. If all are plain, `body` decides."""
    name = next((name for name in DIALECTS if name in names), "openai")
    if name != "openai":
        return name
    if "input" in body and "messages" not in body:
        return "responses"
    tools = body["tools"] if isinstance(body.get("tools"), list) else ()
    schemas = any(isinstance(tool, dict) and "input_schema" in tool for tool in tools)
    return "anthropic" if schemas or ("system" in body and "messages" in body) else name


def _tools(request: Node) -> tuple[Tool, ...]:
    key = "tools" if request.value.get("tools") else "functions"
    tools = request.value.get(key) or []
    if isinstance(tools, str):  # ShareGPT data sets hold them as JSON text.
        with suppress(ValueError, RecursionError):
            tools = json.loads(tools)
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        raise request.child(key).error("must be a list of tool schemas.")
    bare = [not tool.keys() & {"type", "function", "input_schema"} for tool in tools]
    tools = [{"type": "function", "function": t} if wrap else t for t, wrap in zip(tools, bare, strict=True)]
    try:
        definitions(serialized(tools))
    except CtxwinError as error:
        raise request.error(str(error)) from None
    return tuple(tools)
