"""A Codex rollout: Responses items, among events that repeat them for the screen."""

import re
from collections.abc import Sequence
from typing import Any

from shared_core.messages import Message
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.dialects import responses
from shared_core.transcripts.dialects.drafts import Draft, listed, mapping
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.lists import label, placed
from shared_core.transcripts.logs import records
from shared_core.transcripts.logs.records import field

_KINDS = ("session_meta", "response_item")
# Codex sends these in the user's role, but they open no turn.
_CONTEXT = re.compile(r"\s*(# AGENTS\.md instructions|<(\w+)>.*</\2>\s*$)", re.DOTALL)


def claims(values: Sequence[dict[str, Any]]) -> bool:
    """Whether any record is Codex's. Its first releases are known by their `state` records."""
    return any(
        (value.get("type") in _KINDS and "payload" in value) or value == {"record_type": "state"}
        for value in values
    )


def conversations(nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
    """One conversation for each session, without the turns that were rolled back."""
    found: list[list[Node]] = []
    for session in records.sessions(nodes, lambda data: data.get("type") == "session_meta"):
        # A fork's header is followed by that of the session which it copies.
        if found and len(found[-1]) == 1:
            found[-1] += session
        else:
            found.append(session)
    return [_conversation(session, reading) for session in found]


def _conversation(nodes: Sequence[Node], reading: Reading) -> Conversation:
    draft, first = Draft(reading), nodes[0]
    is_header = first.value.get("type") in ("session_meta", None)
    with placed(first, draft):
        header = mapping(first.value.get("payload", first.value), "payload") if is_header else {}
        if instructions := field(header, "base_instructions", "text"):
            draft.add(Message("system", instructions, created_at=draft.time(header.get("timestamp"))))
    for node, item in _items(nodes[is_header:], draft):
        with placed(node, draft):
            _add({**item, "timestamp": node.value.get("timestamp")}, draft)
    title = "Sub-agent" if field(header, "source", "subagent") else ""
    return draft.conversation(first.place, label(header, "id"), title)


def _items(nodes: Sequence[Node], draft: Draft) -> list[tuple[Node, dict[str, Any]]]:
    items: list[tuple[Node, dict[str, Any]]] = []
    for node in nodes:
        with placed(node, draft):
            kind, payload = node.value.get("type"), mapping(node.value.get("payload"), "payload")
            if kind == "response_item" or (kind and "payload" not in node.value):
                items.append((node, payload or node.value))
            elif kind == "compacted" and items:
                draft.note(records.SUMMARY)
            elif kind == "compacted":
                summary = {"role": "user", "content": payload.get("message")}
                history = listed(payload.get("replacement_history"), "replacement_history") or [summary]
                items += [(node, mapping(item, "an item")) for item in history]
            elif payload.get("type") == "thread_rolled_back" and type(payload.get("num_turns")) is int:
                _roll_back(items, payload["num_turns"], draft)
            else:
                draft.note(records.NO_MESSAGE)
    return items


def _roll_back(items: list[tuple[Node, dict[str, Any]]], turns: int, draft: Draft) -> None:
    starts = [position for position, (_, item) in enumerate(items) if _opens_turn(item)]
    if turns > 0 and starts:
        start = starts[-turns:][0]
        for node, _ in items[start:]:
            draft.place = node.place
            draft.note(records.OTHER_BRANCH)
        del items[start:]


def _opens_turn(item: dict[str, Any]) -> bool:
    parts = item["content"] if isinstance(item.get("content"), list) else [{"text": item.get("content")}]
    return item.get("role") == "user" and not all(_CONTEXT.match(str(field(p, "text"))) for p in parts)


def _add(item: dict[str, Any], draft: Draft) -> None:
    kind = item.get("type")
    if kind == "local_shell_call":
        item |= {"type": "function_call", "name": "local_shell", "arguments": item.get("action")}
    if item.get("name") == "spawn_agent":
        draft.note(records.SUB_AGENT_ELSEWHERE)
    if kind == "reasoning":
        draft.note(records.REASONING)
    elif "role" in item or responses.claims(item):
        responses.add(item, draft)
    else:
        draft.note(f"Skipped a {kind!r:.40} item, which has no chat message")
