"""Finds the conversations in a file, however they are wrapped."""

from collections.abc import Sequence
from typing import Any

from shared_core.formats import openai
from shared_core.formats.conversation import Conversation, TranscriptError
from shared_core.formats.decoding import decode
from shared_core.formats.documents import Node, documents

_MAX_DEPTH = 6
_SESSION_KEYS = ("conversation_id", "session_id", "thread_id")
_EXPECTED = 'expected a list of messages such as {"role": "user", "content": "Hi"}'


def read_conversations(data: bytes) -> list[Conversation]:
    """Every conversation of a JSON or JSON Lines file, in order. There is at least one."""
    nodes = documents(decode(data))
    if not nodes:
        raise TranscriptError("the file is empty.")
    conversations = [found for found in _in_list(nodes, "", 0) if found.messages]
    if not conversations:
        raise TranscriptError("the file holds no messages.")
    return conversations


def _in_list(nodes: Sequence[Node], place: str, depth: int) -> list[Conversation]:
    if any(openai.is_message(node.value) for node in nodes):
        return [openai.conversation(session, place) for session in _sessions(nodes)]
    return [conversation for node in nodes for conversation in _in_value(node, depth + 1)]


def _in_value(node: Node, depth: int) -> list[Conversation]:
    if isinstance(node.value, list) and depth <= _MAX_DEPTH:
        return _in_list(node.children(), node.place, depth)
    if not node.is_object or depth > _MAX_DEPTH:
        raise node.error(f"{_EXPECTED}, not {_described(node.value)}.")
    keys = [key for key, value in node.value.items() if _holds_messages(value, depth)]
    if "messages" in keys or (not keys and isinstance(node.value.get("messages"), list)):
        keys = ["messages"]
    if not keys:
        raise node.error(f"{_EXPECTED}, not {_described(node.value)}.")
    conversations = []
    for child in map(node.child, keys):
        if isinstance(child.value, list) and any(map(openai.is_message, child.value)):
            conversations.append(openai.conversation(child.children(), child.place, node))
        else:
            conversations += _in_value(child, depth + 1)
    return conversations


def _holds_messages(value: Any, depth: int) -> bool:
    if depth > _MAX_DEPTH or not isinstance(value, list | dict):
        return False
    if isinstance(value, list) and any(map(openai.is_message, value)):
        return True
    return any(
        _holds_messages(item, depth + 1) for item in (value if isinstance(value, list) else value.values())
    )


def _sessions(nodes: Sequence[Node]) -> list[list[Node]]:
    """A flat log of messages that each name their conversation holds several, maybe interleaved."""
    sessions: dict[str, list[Node]] = {}
    for key in _SESSION_KEYS:
        if all(node.is_object and key in node.value for node in nodes):
            for node in nodes:
                sessions.setdefault(str(node.value[key]), []).append(node)
            return list(sessions.values())
    return [list(nodes)]


def _described(value: Any) -> str:
    if isinstance(value, dict) and value:
        return f"an object with the keys {', '.join(value):.60}"
    return "lists nested this deeply" if isinstance(value, list | dict) and value else f"{value!r:.40}"
