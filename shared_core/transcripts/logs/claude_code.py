"""A Claude Code session: each line names its parent, and each sub-agent has a tree of its own."""

from collections.abc import Sequence
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.providers.reader import from_anthropic
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.dialects.drafts import Draft, listed, mapping, part_types
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.lists import label, placed
from shared_core.transcripts.logs import records
from shared_core.transcripts.logs.records import content_of, field, text_part
from shared_core.transcripts.roles import role_of

Tree = dict[str, Node]
"""Records by id, in the file's order."""

_MARKS = ({"type", "uuid", "parentUuid"}, {"type", "leafUuid"}, {"type", "messageId", "snapshot"})
_TITLE_KEYS = ("customTitle", "aiTitle", "summary")


def claims(values: Sequence[dict[str, Any]]) -> bool:
    """Whether any record has the keys that Claude Code writes."""
    return any(marks <= value.keys() for value in values for marks in _MARKS)


def conversations(nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
    """The newest branch of each session, and then a conversation for each sub-agent."""
    by_id: Tree = {}
    for node in nodes:
        if not (key := label(node.value, "uuid")):
            if _message(node):
                raise node.error("uuid is missing.")
            reading.note(records.NO_MESSAGE, node.place)
        elif by_id.setdefault(key, node) is not node:
            reading.note("Skipped a record that was written twice", node.place)
    parents, agents = _parents(by_id, reading), {label(node.value, "agentId") for node in nodes}
    for node in nodes:
        if (agent := field(node.value, "toolUseResult", "agentId")) and str(agent) not in agents:
            reading.note(records.SUB_AGENT_ELSEWHERE, node.place)
    found: dict[str, Conversation] = {}
    for tree in sorted(_trees(by_id, parents), key=lambda tree: _is_sub_agent(next(iter(tree.values())))):
        draft = _draft(_live(tree, parents, reading), reading)
        first, *_ = tree.values()
        name, title = _names(tree, nodes)
        if draft.messages and _is_sub_agent(first):
            reading.note(records.SUB_AGENT_APART, first.place)
        if draft.messages:
            name = f"{name}-{len(found) + 1}" if name in found else name
            found[name] = draft.conversation(first.place, name, title)
    return list(found.values())


def _is_sub_agent(node: Node) -> bool:
    return node.value.get("isSidechain") is True


def _message(node: Node) -> dict[str, Any] | None:
    """The message in a record, or None. What the user typed while the agent worked is an attachment."""
    data = node.value
    if field(data, "attachment", "type") == "queued_command" and data["attachment"].get("prompt"):
        return {"role": "user", "content": data["attachment"]["prompt"]}
    if data.get("type") not in ("user", "assistant") and not field(data, "message", "role"):
        return None
    if not isinstance(data.get("message"), dict):
        raise node.error("message is missing.")
    message: dict[str, Any] = data["message"]
    return message | {"role": role_of(message.get("role", data.get("type")))}


def _parents(by_id: Tree, reading: Reading) -> dict[str, str | None]:
    """Map each record's id to its parent's, joining the chains before and after each compaction."""
    parents: dict[str, str | None] = {}
    latest: dict[tuple[str, str, bool], str] = {}
    named: set[str | None] = set()
    for key, node in by_id.items():
        agent = (label(node.value, "sessionId"), label(node.value, "agentId"), _is_sub_agent(node))
        parent = label(node.value, "parentUuid", "logicalParentUuid") or None
        # The record before stands in for a lost parent, unless it may be this one's descendant.
        before = None if key in named else latest.get(agent)
        if node.value.get("subtype") == "compact_boundary" and parent not in parents:
            parent = before
        elif parent and parent not in by_id:
            reading.note("A record follows one that is not in the file", node.place)
            parent = before
        parents[key] = parent if parent and _is_sub_agent(by_id[parent]) == _is_sub_agent(node) else None
        latest[agent] = key
        named.add(parent)
    return parents


def _trees(by_id: Tree, parents: dict[str, str | None]) -> list[Tree]:
    roots: dict[str | None, str] = {}
    trees: dict[str, Tree] = {}
    for key, node in by_id.items():
        roots[key] = roots.get(parents[key]) or records.branch(parents, key, node)[0]
        trees.setdefault(roots[key], {})[key] = node
    return list(trees.values())


def _live(tree: Tree, parents: dict[str, str | None], reading: Reading) -> list[Node]:
    """The newest branch. Parallel calls fork the tree too, so a reply's other blocks and results are kept."""
    messages = {key: message for key, node in tree.items() if (message := _message(node))}
    leaf = next(reversed(messages or tree))
    kept = set(records.branch(parents, leaf, tree[leaf]))
    replies = {label(messages[key], "id") for key in kept & messages.keys()} - {""}
    for key, node in tree.items():
        message = messages.get(key)
        follows = parents[key] in kept and (not message or "tool_result" in part_types(message))
        if follows or (message and label(message, "id") in replies):
            kept.add(key)
        elif key not in kept:
            reading.note(records.OTHER_BRANCH if message else records.NO_MESSAGE, node.place)
    return _parents_first({key: node for key, node in tree.items() if key in kept}, parents)


def _parents_first(tree: Tree, parents: dict[str, str | None]) -> list[Node]:
    """The file's order, except that a record which was written before its parent follows it."""
    ordered: Tree = {}
    for start in tree:
        waiting, key = [], start
        while key in tree and key not in ordered:
            waiting.append(key)
            key = parents[key] or ""
        ordered |= {one: tree[one] for one in reversed(waiting)}
    return list(ordered.values())


def _draft(nodes: Sequence[Node], reading: Reading) -> Draft:
    """Read records into messages. A reply's blocks are on separate lines, so they are joined by its id."""
    draft = Draft(reading)
    groups: dict[str | int, tuple[Node, Any, list[Any]]] = {}
    for position, node in enumerate(nodes):
        with placed(node, draft):
            if not (message := _message(node)):
                is_context = node.value.get("type") == "attachment"
                draft.note("Skipped context that Claude Code attached" if is_context else records.NO_MESSAGE)
            elif node.value.get("isCompactSummary") and groups:
                draft.note(records.SUMMARY)
            elif message.get("model") == "<synthetic>":
                draft.note("Skipped a notice that Claude Code wrote in place of a reply")
            else:
                group = groups.setdefault(label(message, "id") or position, (node, message["role"], []))
                group[2].extend(_blocks(message.get("content")))
    for node, role, blocks in groups.values():
        with placed(node, draft):
            _add(role, content_of(blocks), draft.time(node.value.get("timestamp")), draft)
    return draft


def _blocks(content: Any) -> list[Any]:
    if isinstance(content, str):
        return [text_part(content)]
    return [mapping(block, "a block") for block in listed(content, "content")]


def _add(role: Any, content: Any, time: Any, draft: Draft) -> None:
    if content is None:
        draft.note(records.EMPTY)
        return
    try:
        messages = from_anthropic([{"role": role, "content": content, "created_at": time}])
    except InvalidMessageError as error:
        raise InvalidMessageError(str(error).removeprefix("messages[0]: ")) from None
    for message in messages:
        (draft.add_beside_call if message.role == "tool" else draft.add)(message)


def _names(tree: Tree, nodes: Sequence[Node]) -> tuple[str, str]:
    """The id and the title. A resumed session starts with the records of the one before it."""
    last = next(reversed(tree.values()))
    session = label(last.value, "sessionId")
    if _is_sub_agent(last):
        return f"{session}-{label(last.value, 'agentId') or 'agent'}", "Sub-agent"
    about = [
        node.value
        for node in reversed(nodes)
        if "uuid" not in node.value
        and (label(node.value, "leafUuid") in tree or node.value.get("sessionId") == session)
    ]
    return session, next((label(data, key) for key in _TITLE_KEYS for data in about if data.get(key)), "")
