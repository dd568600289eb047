"""A session of the pi coding agent: a header, then entries that name their parents."""

from collections.abc import Sequence
from typing import Any

from shared_core.messages import Message
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.dialects.drafts import Draft, listed, mapping, outcome
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.lists import label, placed
from shared_core.transcripts.logs import records
from shared_core.transcripts.logs.records import content_of, field, text_part
from shared_core.transcripts.roles import role_of


def claims(values: Sequence[dict[str, Any]]) -> bool:
    """Whether any record is the header of a pi session."""
    return any(map(_is_header, values))


def conversations(nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
    """One conversation for each session: the branch that ends in its last entry."""
    found = []
    for session in records.sessions(nodes, _is_header):
        draft, title = Draft(reading), ""
        header = session[0].value if _is_header(session[0].value) else {}
        for node in _live(session[bool(header) :], reading):
            with placed(node, draft):
                _add_entry(node.value, draft)
            title = label(node.value, "name") if node.value.get("type") == "session_info" else title
        found.append(draft.conversation(session[0].place, label(header, "id"), title))
    return found


def _is_header(data: dict[str, Any]) -> bool:
    return data.get("type") == "session" and "id" in data and "cwd" in data


def _live(nodes: Sequence[Node], reading: Reading) -> Sequence[Node]:
    """The branch of the last entry. The first version of the format had no branches, and no ids."""
    by_id = {label(node.value, "id"): node for node in nodes}
    if not nodes or "" in by_id or len(by_id) < len(nodes):
        return nodes
    parents = {key: label(node.value, "parentId") or None for key, node in by_id.items()}
    live = [by_id.pop(key) for key in records.branch(parents, list(by_id)[-1], nodes[-1])]
    for node in by_id.values():
        reading.note(records.OTHER_BRANCH if "message" in node.value else records.NO_MESSAGE, node.place)
    return live


def _add_entry(entry: dict[str, Any], draft: Draft) -> None:
    kind, time = entry.get("type"), draft.time(entry.get("timestamp"))
    if kind == "message" or field(entry, "message", "role"):
        _add(mapping(entry.get("message"), "message"), time, draft)
    elif kind == "compaction" and draft.messages:
        draft.note(records.SUMMARY)
    elif kind in ("compaction", "branch_summary", "custom_message"):
        _add({"role": "user", "content": entry.get("summary") or entry.get("content")}, time, draft)
    else:
        draft.note(records.NO_MESSAGE)


def _add(data: dict[str, Any], time: Any, draft: Draft) -> None:
    role: Any = role_of(data.get("role"))
    given = data.get("content")
    if role == "bashExecution" and not data.get("excludeFromContext"):
        given = f"$ {data.get('command')}\n{data.get('output') or ''}"
    blocks = [text_part(given)] if isinstance(given, str) else listed(given, "content")
    blocks = [mapping(block, "a block") for block in blocks]
    calls = [draft.call(block) for block in blocks if block.get("type") == "toolCall"]
    content = content_of([_part(block, data) for block in blocks if block.get("type") != "toolCall"])
    if role == "toolResult":
        call_id, native = data.get("toolCallId"), outcome(data.get("isError"))
        result = Message("tool", content or "", tool_call_id=call_id, created_at=time, native=native)
        draft.add_beside_call(result)
    elif content or calls:
        # pi sends the model its shell commands and its extensions' messages as the user's.
        sent_as = role if role in ("assistant", "system") else "user"
        draft.add(Message(sent_as, content, tool_calls=calls, created_at=time))
    else:
        draft.note(records.EMPTY)


def _part(block: dict[str, Any], message: dict[str, Any]) -> dict[str, Any]:
    kind = block.get("type")
    if kind == "image":
        return records.media_part(block.get("mimeType"), block.get("data"))
    if kind != "thinking":
        return text_part(block.get("text")) if kind == "text" else block
    thinking, signature = block.get("thinking") or "", block.get("thinkingSignature")
    if signature and message.get("api") == "anthropic-messages":
        return {"type": "thinking", "thinking": thinking, "signature": signature}
    return {"type": "reasoning", "reasoning": thinking}
