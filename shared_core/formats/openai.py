"""OpenAI's chat format: messages with `role` and `content`."""

from collections.abc import Sequence
from typing import Any

from shared_core.counters.base import Tool
from shared_core.errors import InvalidMessageError
from shared_core.formats.conversation import Conversation
from shared_core.formats.documents import Node
from shared_core.messages import Message

_ROLE_NAMES = {"human": "user", "ai": "assistant"}
_ANTHROPIC_PARTS = ("tool_use", "tool_result")
_CONTENT_KEYS = ("content", "tool_calls", "function_call", "refusal", "audio")


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value


def conversation(messages: Sequence[Node], place: str, request: Node | None = None) -> Conversation:
    """`request` is the object around the messages, which may hold what was sent with them."""
    if request is None:
        return Conversation(tuple(map(_message, messages)), place=place)
    return Conversation((*_system(request), *map(_message, messages)), _tools(request), place)


def _message(node: Node) -> Message:
    if not node.is_object:
        raise node.error(f"a message must be an object with role and content, not {node.value!r:.40}.")
    data = dict(node.value)
    if isinstance(data.get("role"), str):
        role = data["role"].strip().lower()
        data["role"] = _ROLE_NAMES.get(role, role)
    if type(data.get("id")) is int:
        data["id"] = str(data["id"])
    try:
        message = Message.from_openai(data)
    except InvalidMessageError as error:
        raise node.error(str(error)) from None
    except RecursionError:
        raise node.error("the message is nested too deeply.") from None
    if not any(key in data for key in _CONTENT_KEYS):
        raise node.error("content is missing.")
    for part in message.media:
        if part["type"] in _ANTHROPIC_PARTS:
            raise node.error(f"a {part['type']} block is Anthropic's format. Convert the file to OpenAI's.")
    return message


def _system(request: Node) -> list[Message]:
    for key in ("system", "instructions"):
        if request.value.get(key):
            node = request.child(key)
            return [_message(node._replace(value={"role": "system", "content": node.value}))]
    return []


def _tools(request: Node) -> tuple[Tool, ...]:
    key = "tools" if request.value.get("tools") else "functions"
    tools = request.value.get(key) or []
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        raise request.child(key).error("must be a list of tool schemas.")
    return tuple(tools if key == "tools" else ({"type": "function", "function": tool} for tool in tools))
