"""Claude.ai's `conversations.json`. One reply holds all the calls and results that led to it."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

from shared_core.errors import InvalidMessageError
from shared_core.messages import Message
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.dialects.drafts import Draft, as_text, listed, mapping, outcome
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.lists import label, placed
from shared_core.transcripts.logs.records import EMPTY, OTHER_BRANCH, REASONING, branch, placeholder
from shared_core.transcripts.roles import role_of

_STEPS = ("tool_use", "tool_result")


def claims(values: Sequence[dict[str, Any]]) -> bool:
    """Whether every object is a Claude.ai conversation."""
    return all(_is_chat(value.get("chat_messages"), "uuid" in value) for value in values)


def conversations(nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
    """One conversation for each object, without the messages that were edited or regenerated."""
    found = []
    for root in nodes:
        draft = Draft(reading)
        for node in _shown(root, reading):
            with placed(node, draft):
                _add(node.value, draft)
        found.append(draft.conversation(root.place, label(root.value, "uuid"), label(root.value, "name")))
    return found


def _is_chat(messages: Any, has_uuid: bool) -> bool:
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        return False
    return any("sender" in one and "role" not in one for one in messages) if messages else has_uuid


def _shown(root: Node, reading: Reading) -> list[Node]:
    """The branch that was on screen, or else the newest. Older exports do not record branches."""
    nodes = _in_order(root.child("chat_messages").children(), reading)
    by_id = {label(node.value, "uuid"): node for node in nodes}
    named = {key: label(node.value, "parent_message_uuid") for key, node in by_id.items()}
    if not nodes or len(by_id) < len(nodes) or list(named.values()).count("") > 1:
        for before, node in pairwise(nodes):
            if before.value.get("sender") == node.value.get("sender"):
                reading.note("Kept two messages in a row from one speaker, which may be a retry", node.place)
        return nodes
    parents = {key: parent if parent in by_id else None for key, parent in named.items()}
    leaf = label(root.value, "current_leaf_message_uuid") or list(by_id)[-1]
    shown = [by_id.pop(key) for key in branch(parents, leaf, root)]
    for node in by_id.values():
        reading.note(OTHER_BRANCH, node.place)
    return shown


def _in_order(nodes: list[Node], reading: Reading) -> list[Node]:
    """`nodes` sorted by time. Of a question and a reply with the same time, the question comes first."""
    keys = [
        (reading.time(node.value.get("created_at"), node.place), role_of(node.value.get("sender")) != "user")
        for node in nodes
    ]
    if not all(time for time, _ in keys):
        return nodes
    # Times that were cut to minutes tie over several turns, and then only the file's order can tell.
    counts = Counter(time for time, _ in keys)
    order = sorted(range(len(nodes)), key=lambda n: (keys[n][0], counts[keys[n][0]] == 2 and keys[n][1]))
    return [nodes[n] for n in order]


def _add(data: dict[str, Any], draft: Draft) -> None:
    role: Any = role_of(data.get("sender"))
    # Where there are blocks, `text` repeats them, with a stock sentence in place of each call.
    content = data.get("content") or data.get("text") or ""
    own = [{"type": "text", "text": content}] if isinstance(content, str) else listed(content, "content")
    blocks = [{"type": "text", "text": text} for text in _files(data, draft)]
    blocks += [mapping(block, "a block") for block in own]
    before = len(draft.messages)
    for is_step, group in groupby(blocks, lambda block: block.get("type") in _STEPS):
        run = list(group)
        if is_step:
            for block in run:
                _add_step(block, draft.time(block.get("start_timestamp") or data.get("created_at")), draft)
        elif text := "\n\n".join(filter(None, (_text(block, draft) for block in run))):
            time = draft.time(run[0].get("start_timestamp") or data.get("created_at"))
            draft.add(Message(role, text, created_at=time))
    if len(draft.messages) == before:
        draft.note(EMPTY)


def _add_step(block: dict[str, Any], time: Any, draft: Draft) -> None:
    if block["type"] == "tool_use":
        draft.add_call(draft.call(block), created_at=time)
        return
    content = block.get("content")
    items = content if isinstance(content, list) else [content or ""]
    text = "\n\n".join(_result_text(item, draft) for item in items)
    fields = {"created_at": time, "native": outcome(block.get("is_error"))}
    draft.add_result(text, block.get("name"), block.get("tool_use_id"), **fields)


def _text(block: dict[str, Any], draft: Draft) -> str:
    if block.get("type") == "thinking":
        draft.note(REASONING)
    elif "text" not in block:
        draft.note(f"Skipped content of type {block.get('type')!r:.40}")
    elif not isinstance(block["text"], str):
        raise InvalidMessageError(f"text must be a string, not {block['text']!r:.40}.")
    elif block["text"].strip():
        return block["text"]
    return ""


def _result_text(item: Any, draft: Draft) -> str:
    """The text of one item of a tool's result, with its title and URL if it has them."""
    if not isinstance(item, dict):
        return as_text(item)
    if item.get("type") == "image":
        return placeholder("image", draft)
    lines = [as_text(item[key]) for key in ("title", "url", "text") if item.get(key) is not None]
    return "\n".join(lines) if lines else as_text(item)


def _files(data: dict[str, Any], draft: Draft) -> list[str]:
    """The text of each attached document or long paste, and a placeholder for any other file."""
    texts, read = [], set()
    for key in ("attachments", "files"):
        for file in (mapping(file, "a file") for file in listed(data.get(key), key)):
            name = label(file, "file_name")
            if file.get("extracted_content"):
                texts.append(f"[{name or 'pasted text'}]\n{file['extracted_content']}")
                read.add(name)
            elif name not in read:
                texts.append(placeholder(name or "file", draft))
    return texts
