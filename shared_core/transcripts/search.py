"""Finds the conversations in JSON values, however they are wrapped."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shared_core.transcripts import lists
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.dialects import DIALECTS
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.logs import AROUND_LISTS, READERS

_MAX_DEPTH = 6
_USUAL_KEYS = ("messages", "conversations", "input")
_EXPECTED = 'expected a list of messages such as {"role": "user", "content": "Hi"}'


def in_list(nodes: Sequence[Node], place: str, reading: Reading, depth: int = 0) -> list[Conversation]:
    """The conversations in `nodes`, which may be a program's log, messages, or values that contain either."""
    values = [node.value for node in nodes]
    if name := _log_of(values, reading.format):
        return _in_log(name, nodes, reading)
    if _has_message(values):
        return _sessions(nodes, place, reading, None)
    return [found for node in nodes for found in _in_value(node, reading, depth + 1)]


def _in_value(node: Node, reading: Reading, depth: int) -> list[Conversation]:
    if node.value == []:
        return [Conversation((), place=node.place)]
    if isinstance(node.value, list) and depth <= _MAX_DEPTH:
        return in_list(node.children(), node.place, reading, depth)
    if name := _log_of([node.value], reading.format):
        return _in_log(name, [node], reading)
    if not node.is_object or depth > _MAX_DEPTH:
        raise node.error(f"{_EXPECTED}, not {_described(node.value)}.")
    if isinstance(node.value.get("input"), str) and "model" in node.value and "output" not in node.value:
        node = node._replace(value=node.value | {"input": [{"role": "user", "content": node.value["input"]}]})
    keys, conversations = _keys(node, reading, depth), []
    for key in keys:
        child = node.child(key)
        if _has_message(child.value) and not _log_of(child.value, reading.format):
            messages = child.children()
            if key == "input" and _has_message(node.value.get("output")):
                messages += node.child("output").children()
            found = _sessions(messages, child.place, reading, node)
            if key not in _USUAL_KEYS and (len(keys) > 1 or node.path.endswith(".store")):
                found = [replace(one, id=key) for one in found]
            conversations += found
        else:
            conversations += _in_value(child, reading, depth + 1)
    return conversations


def _log_of(values: list[Any], forced: str | None = None) -> str | None:
    """The program whose records `values` are, if any."""
    if not values or not all(isinstance(value, dict) for value in values):
        return None
    name = next((name for name, reader in READERS.items() if reader.claims(values)), None)
    return None if name in AROUND_LISTS and forced in DIALECTS else name


def _in_log(name: str, nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
    if reading.format not in (None, name):
        raise nodes[0].error(f"this conversation is in the format {name}, not {reading.format}.")
    return [replace(one, format=name) for one in READERS[name].conversations(nodes, reading)]


def _keys(node: Node, reading: Reading, depth: int) -> list[str]:
    """The keys of the object `node` that hold conversations."""
    data = node.value
    keys = [key for key, value in data.items() if _holds(value, depth)]
    usual = [key for key in _USUAL_KEYS if key in keys or (not keys and isinstance(data.get(key), list))]
    keys = usual[:1] or keys
    if not keys:
        raise node.error(f"{_EXPECTED}, not {_described(data)}.")
    for key in data:
        taken = key in keys or (keys == ["input"] and key == "output" and _has_message(data[key]))
        if not taken and _holds(data[key], depth, lone=True):
            reading.note("Skipped messages that lie outside the conversation's list", node.child(key).place)
    return keys


def _has_message(value: Any) -> bool:
    return isinstance(value, list) and any(map(lists.dialect_of, value))


def _holds(value: Any, depth: int, *, lone: bool = False) -> bool:
    """Whether a conversation lies in `value`. With `lone`, a message outside a list will do."""
    if depth > _MAX_DEPTH or not isinstance(value, list | dict):
        return False
    if _has_message(value) or _log_of(value if isinstance(value, list) else [value]):
        return True
    if lone and lists.dialect_of(value) and "content" in value:
        return True
    items = value if isinstance(value, list) else value.values()
    return any(_holds(item, depth + 1, lone=lone) for item in items)


def _sessions(
    nodes: Sequence[Node], place: str, reading: Reading, request: Node | None
) -> list[Conversation]:
    """Read a list of messages, split into several conversations if each message names its own."""
    if reading.format in READERS:
        raise nodes[0].error(f"this is a list of messages, not the format {reading.format}.")
    for key in lists.SESSION_KEYS:
        if all(node.is_object and key in node.value for node in nodes):
            sessions: dict[str, list[Node]] = {}
            for node in nodes:
                sessions.setdefault(lists.label(node.value, key) or str(node.value[key]), []).append(node)
            return [
                replace(lists.conversation(session, place, reading, request), id=name)
                for name, session in sessions.items()
            ]
        if len({str(node.value[key]) for node in nodes if node.is_object and key in node.value}) > 1:
            stray = next(node for node in nodes if not node.is_object or key not in node.value)
            raise stray.error(f"{key} is missing, and the other messages belong to several conversations.")
    return [lists.conversation(nodes, place, reading, request)]


def _described(value: Any) -> str:
    if isinstance(value, dict) and value:
        return f"an object with the keys {' '.join(', '.join(value).split()):.60}"
    return "lists nested this deeply" if isinstance(value, list | dict) and value else f"{value!r:.40}"
