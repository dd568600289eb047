"""A Gemini CLI session: one object, a header and a line for each change, or the turns of `/chat save`."""

from collections.abc import Sequence
from typing import Any

from shared_core.messages import Message
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.dialects.drafts import Draft, as_text, listed, mapping, outcome
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.lists import label, placed
from shared_core.transcripts.logs import records
from shared_core.transcripts.logs.records import content_of, field, text_part
from shared_core.transcripts.roles import role_of

Messages = dict[str, Node]
"""Message records by id. The log writes a message again each time that it changes."""


def claims(values: Sequence[dict[str, Any]]) -> bool:
    """Whether there is a Gemini CLI header, or every object is a turn that `/chat save` wrote."""
    return any(map(_is_header, values)) or all(map(_is_turn, values))


def conversations(nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
    """One conversation for each session, with its rewinds and patches applied."""
    sessions: dict[str, list[Node]] = {}
    for session in records.sessions(nodes, _is_header):
        sessions.setdefault(label(session[0].value, "sessionId"), []).extend(session)
    return [_conversation(name, session, reading) for name, session in sessions.items()]


def _is_header(data: dict[str, Any]) -> bool:
    return "sessionId" in data and "projectHash" in data


def _is_turn(data: dict[str, Any]) -> bool:
    parts = data.get("parts")
    if "content" in data or data.get("role") not in ("user", "model"):
        return False
    return isinstance(parts, list) and not any(field(part, "type") for part in parts)


def _conversation(name: str, nodes: Sequence[Node], reading: Reading) -> Conversation:
    draft = Draft(reading)
    messages: Messages = {}
    title = "Sub-agent" if nodes[0].value.get("kind") == "subagent" else ""
    for node in nodes:
        with placed(node, draft):
            _apply(node, messages, draft)
        title = label(node.value, "summary") or str(field(node.value, "$set", "summary") or title)
    answered: set[str] = set()
    for node in messages.values():
        with placed(node, draft):
            _add(node.value, answered, draft)
    return draft.conversation(nodes[0].place, name, title)


def _apply(node: Node, messages: Messages, draft: Draft) -> None:
    data = node.value
    if "$rewindTo" in data:
        ids, target = list(messages), label(data, "$rewindTo")
        _remove(ids[ids.index(target) if target in ids else 0 :], messages, draft)
    elif "$patch" in data:
        _patch(mapping(data["$patch"], "$patch"), messages, draft)
    elif "$set" in data or _is_header(data):
        holder = node.child("$set") if "$set" in data else node
        if listed(field(holder.value, "messages"), "messages"):
            children = holder.child("messages").children()
            children = [one._replace(value=mapping(one.value, "a message")) for one in children]
            new = {label(one.value, "id") or one.place: one for one in children}
            _remove([key for key in messages if key not in new], messages, draft)
            messages.clear()
            messages.update(new)
    elif _is_turn(data):
        turn = {"type": data["role"], "content": data["parts"]}
        messages[f"turn {len(messages)}"] = node._replace(value=turn)
    elif "type" in data:
        messages[label(data, "id") or node.place] = node
    else:
        draft.note(records.NO_MESSAGE)


def _remove(ids: Sequence[Any], messages: Messages, draft: Draft) -> None:
    for key in map(str, ids):
        if messages.pop(key, None):
            draft.note("Skipped a message that Gemini CLI rewound or summarised")


def _patch(patch: dict[str, Any], messages: Messages, draft: Draft) -> None:
    for update in (patch, *_objects(patch.get("updates"), "updates")):
        if node := messages.get(label(update, "id")):
            changes = {label(call, "id"): call for call in _objects(update.get("toolCalls"), "toolCalls")}
            calls = _objects(node.value.get("toolCalls"), "toolCalls")
            node.value["toolCalls"] = [call | changes.get(label(call, "id"), {}) for call in calls]
            node.value["content"] = update.get("content", node.value.get("content"))
    _remove(listed(patch.get("removeIds"), "removeIds"), messages, draft)
    for key in map(str, listed(patch.get("orderIds"), "orderIds")):
        if key in messages:
            messages[key] = messages.pop(key)


def _add(data: dict[str, Any], answered: set[str], draft: Draft) -> None:
    """Add one message. Its calls and results may be in `toolCalls`, among its parts, or in both."""
    role: Any = role_of(data.get("type"))
    if role not in ("user", "assistant"):
        draft.note(records.NO_MESSAGE)
        return
    parts, time = _parts(data.get("content")), draft.time(data.get("timestamp"))
    responses = [part for part in parts if "functionResponse" in part]
    for part in responses:
        response = mapping(part["functionResponse"], "functionResponse")
        if label(response, "id") not in answered:
            _add_response(response, time, draft)
    if data.get("thoughts") or any(part.get("thought") for part in parts):
        draft.note(records.REASONING)
    logged = _objects(data.get("toolCalls"), "toolCalls")
    calls = list(map(draft.call, logged or [p["functionCall"] for p in parts if "functionCall" in p]))
    content = content_of([new for part in parts for new in _content(part, draft)])
    if content or calls:
        draft.add(Message(role, content, tool_calls=calls, created_at=time))
    elif not responses:
        draft.note(records.EMPTY)
    for call, record in zip(calls, logged, strict=False):
        if record.get("agentId"):
            draft.note(records.SUB_AGENT_ELSEWHERE)
        if record.get("result") is not None:
            answered.add(call.id)
            draft.add(_result(call.id, record, draft))


def _add_response(response: dict[str, Any], time: Any, draft: Draft) -> None:
    text, fields = _output(response), {"created_at": time, "native": _outcome(response)}
    draft.add_result(text, response.get("name"), response.get("id"), **fields)


def _result(call_id: str, record: dict[str, Any], draft: Draft) -> Message:
    """The tool message for one call. The record's `result` may also hold responses to other calls."""
    parts = []
    for part in _parts(record["result"]):
        if "functionResponse" not in part:
            parts += _content(part, draft)
        elif field(part, "functionResponse", "id") in (call_id, None):
            parts.append(text_part(_output(part["functionResponse"])))
    time, native = draft.time(record.get("timestamp")), outcome(record.get("status") == "error")
    return Message("tool", content_of(parts) or "", tool_call_id=call_id, created_at=time, native=native)


def _outcome(response: dict[str, Any]) -> dict[str, Any]:
    return outcome(field(response, "response", "error"))


def _output(response: Any) -> str:
    body = field(response, "response")
    is_plain = isinstance(body, dict) and list(body) in (["output"], ["error"])
    return as_text(next(iter(body.values())) if is_plain else body)


def _parts(content: Any) -> list[dict[str, Any]]:
    parts = content if isinstance(content, list) else [content or ""]
    return [{"text": part} if isinstance(part, str) else mapping(part, "a part") for part in parts]


def _content(part: dict[str, Any], draft: Draft) -> list[dict[str, Any]]:
    if part.get("thought") or part.keys() & {"functionCall", "functionResponse"}:
        return []
    if "text" in part:
        return [text_part(part["text"])]
    if data := field(part, "inlineData", "data"):
        return [records.media_part(part["inlineData"].get("mimeType"), data)]
    return [text_part(records.placeholder("media", draft))]


def _objects(value: Any, what: str) -> list[dict[str, Any]]:
    return [mapping(item, f"an item of {what}") for item in listed(value, what)]
