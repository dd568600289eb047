"""ChatGPT's `conversations.json`. A conversation is a tree, of which one branch was on screen."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shared_core.messages import Message
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.dialects.drafts import Draft, listed, mapping
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.lists import label, placed
from shared_core.transcripts.logs.records import EMPTY, OTHER_BRANCH, REASONING, branch, field, placeholder
from shared_core.transcripts.roles import role_of

_REASONING = ("thoughts", "reasoning_recap")
_THINKER = "a8km123"
"""The first reasoning models' thoughts are exported as the output of a tool with this name."""
_CONTEXT = ("user_editable_context", "model_editable_context")
# The page draws these as citations and cards. An entity's name is a word of the sentence.
_ENTITY = re.compile(r'\ue200\w*entity\ue202\["[^"]*",\s*"([^"]*)"[^\ue200\ue201]*\ue201')
_CITATION = r"(?:\ue200[^\ue200\ue201]*\ue201|【[\d:]+†[^【】]*】)"
_MARKER = re.compile(rf" {_CITATION}(?!\w)|{_CITATION}|[\ue200-\ue206]")


def claims(values: Sequence[dict[str, Any]]) -> bool:
    """Whether every object is a ChatGPT conversation tree."""
    return all(map(_is_tree, values))


def conversations(nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
    """The branch that was on screen, for each conversation."""
    return [_conversation(root, reading) for root in nodes]


def _is_tree(value: dict[str, Any]) -> bool:
    if not isinstance(value.get("mapping"), dict):
        return False
    nodes = value["mapping"].values()
    return "current_node" in value or any(isinstance(node, dict) and "message" in node for node in nodes)


def _conversation(root: Node, reading: Reading) -> Conversation:
    tree, draft = root.child("mapping"), Draft(reading)
    shown = dict.fromkeys(_shown(root))
    for key in tree.value:
        if key not in shown and tree.value[key].get("message"):
            reading.note(OTHER_BRANCH, tree.child(key).place)
    for node in map(tree.child, shown):
        if node.value.get("message") is not None:
            with placed(node, draft):
                _add(mapping(node.value["message"], "message"), draft)
    return draft.conversation(
        root.place, label(root.value, "conversation_id", "id"), label(root.value, "title")
    )


def _shown(root: Node) -> list[str]:
    tree, leaf = root.child("mapping"), label(root.value, "current_node") or None
    for node in map(tree.child, tree.value):
        if not node.is_object:
            raise node.error(f"a node must be an object, not {node.value!r:.40}.")
    parents = {key: label(node, "parent") or None for key, node in tree.value.items()}
    if leaf is None and parents:
        leaves = parents.keys() - parents.values()
        if len(leaves) != 1:
            raise root.error(f"current_node is missing, and there are {len(leaves):,} branches.")
        (leaf,) = leaves
    return branch(parents, leaf, tree)


def _add(data: dict[str, Any], draft: Draft) -> None:
    author, content = mapping(data.get("author"), "author"), mapping(data.get("content"), "content")
    role: Any = role_of(author.get("role"))
    kind = content.get("content_type")
    hidden = kind in _CONTEXT or field(data, "metadata", "is_visually_hidden_from_conversation")
    if kind in _REASONING or author.get("name") == _THINKER:
        draft.note(REASONING)
    elif role == "assistant" and data.get("recipient") not in (None, "all"):
        # Providers take only an object as a tool's arguments.
        call = {"name": _tool_name(data["recipient"]), "args": {"input": _text(content, draft)}}
        draft.add_call(draft.call(call), created_at=draft.take_time(data))
    elif role in ("tool", "function") and draft.open_calls:
        text = _text(content, draft) or _pages(data)
        draft.add_result(text, _tool_name(author.get("name")), created_at=draft.take_time(data))
    elif hidden or not (text := _text(content, draft)).strip():
        draft.note(EMPTY)
    elif role in ("tool", "function"):
        _add_unasked(text, _tool_name(author.get("name")), draft.take_time(data), draft)
    elif role == "assistant":
        _finish_calls(_pages(data), draft)
        draft.add(Message(role, _unmarked(text, draft), created_at=draft.take_time(data)))
    else:
        for _ in listed(field(data, "metadata", "attachments"), "attachments"):
            draft.note("An attached file is not in the conversation")
        draft.add(Message(role, text, created_at=draft.take_time(data)))


def _finish_calls(pages: str, draft: Draft) -> None:
    """Give each open call a result before a reply is added. A search's `pages` may be listed on the reply."""
    last = draft.messages[-1] if draft.messages else None
    if pages and draft.open_calls:
        draft.add_result(pages, "web")
    elif pages and last and last.role == "tool" and not last.text:
        draft.messages[-1] = replace(last, content=pages)
    for _ in draft.open_calls:
        draft.note("Put a placeholder for a tool's result that is not in the file")
        draft.add_result("[result left out]")


def _add_unasked(text: str, name: str, time: Any, draft: Draft) -> None:
    """Add a tool's output that answers no open call. It joins the result before it, if there is one."""
    if draft.messages and (last := draft.messages[-1]).role == "tool":
        draft.messages[-1] = replace(last, content=f"{last.text}\n\n{text}" if last.text else text)
    else:
        draft.add_result(text, name, created_at=time)


def _pages(data: dict[str, Any]) -> str:
    """The pages that a web search found, which the export keeps in the message's metadata."""
    groups = listed(field(data, "metadata", "search_result_groups"), "search_result_groups")
    pages = [page for group in groups for page in listed(field(group, "entries"), "entries")]
    lines = ([field(page, key) for key in ("title", "url", "snippet")] for page in pages)
    return "\n\n".join("\n".join(map(str, filter(None, page))) for page in lines)


def _tool_name(name: object) -> str:
    """`name` with underscores for dots, which providers refuse in a tool's name."""
    return str(name or "tool").replace(".", "_")


def _unmarked(text: str, draft: Draft) -> str:
    plain = _MARKER.sub("", _ENTITY.sub(r"\1", text))
    if plain != text:
        draft.note("Removed the citation markers from a reply")
    return plain


def _text(content: dict[str, Any], draft: Draft) -> str:
    if not content.keys() & {"parts", "text", "result"}:
        draft.note(f"Skipped content of type {content.get('content_type')!r:.40}")
    texts = []
    for part in listed(content.get("parts"), "parts") or [content.get("text") or content.get("result")]:
        if isinstance(part, dict) and not isinstance(part.get("text"), str):
            texts.append(placeholder("image" if "image" in str(part.get("content_type")) else "media", draft))
        elif part is not None:
            texts.append(part["text"] if isinstance(part, dict) else str(part))
    return "\n".join(texts)
