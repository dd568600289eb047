"""A conversation in ChatGPT's `conversations.json`: a tree, of which one branch was on screen."""

from typing import Any

from shared_core.messages import Message
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.dialects.drafts import Draft, listed, mapping
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.lists import label, placed
from shared_core.transcripts.roles import role_of

_REASONING = ("thoughts", "reasoning_recap")
_CONTEXT = ("user_editable_context", "model_editable_context")


def claims(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("mapping"), dict):
        return False
    nodes = value["mapping"].values()
    return "current_node" in value or any(isinstance(node, dict) and "message" in node for node in nodes)


def conversation(root: Node, reading: Reading) -> Conversation:
    tree, draft = root.child("mapping"), Draft(reading)
    branch = _branch(root)
    for key in tree.value:
        if key not in branch and tree.value[key].get("message"):
            reading.note("Skipped a message that was edited or regenerated", tree.child(key).place)
    for node in map(tree.child, reversed(branch)):
        if node.value.get("message") is not None:
            with placed(node, draft):
                _add(mapping(node.value["message"], "message"), draft)
    return Conversation(
        tuple(draft.messages),
        place=root.place,
        format="chatgpt",
        id=label(root.value, "conversation_id", "id"),
        title=label(root.value, "title"),
    )


def _branch(root: Node) -> dict[str, None]:
    """The ids from the current node up to the root."""
    tree, key = root.child("mapping"), root.value.get("current_node")
    for node in map(tree.child, tree.value):
        if not node.is_object:
            raise node.error(f"a node must be an object, not {node.value!r:.40}.")
    if key is None and tree.value:
        leaves = tree.value.keys() - {str(node.get("parent")) for node in tree.value.values()}
        if len(leaves) != 1:
            raise root.error(f"current_node is missing, and there are {len(leaves):,} branches.")
        (key,) = leaves
    branch: dict[str, None] = {}
    while key is not None:
        if not isinstance(key, str) or key not in tree.value:
            raise tree.error(f"the node {key!r:.50} is named, but is not there.")
        if key in branch:
            raise tree.child(key).error("this node is its own ancestor.")
        branch[key] = None
        key = tree.value[key].get("parent")
    return branch


def _add(data: dict[str, Any], draft: Draft) -> None:
    author, content = mapping(data.get("author"), "author"), mapping(data.get("content"), "content")
    role: Any = role_of(author.get("role"))
    kind = content.get("content_type")
    if kind in _REASONING:
        draft.note("Skipped a record of the model's reasoning")
    elif kind in _CONTEXT or mapping(data.get("metadata"), "metadata").get(
        "is_visually_hidden_from_conversation"
    ):
        draft.note("Skipped a hidden or empty message")
    elif not (text := _text(content, draft)).strip():
        known = "parts" in content or "text" in content or "result" in content
        draft.note("Skipped a hidden or empty message" if known else f"Skipped content of type {kind!r:.40}")
    elif role == "tool":
        draft.add_result(text, author.get("name"), created_at=draft.take_time(data))
    elif role == "assistant" and data.get("recipient") not in (None, "all"):
        # Providers take no dot in a tool's name, and only an object as its arguments.
        call = {"name": str(data["recipient"]).replace(".", "_"), "args": {"input": text}}
        draft.add_call(draft.call(call), created_at=draft.take_time(data))
    else:
        draft.add(Message(role, text, created_at=draft.take_time(data)))


def _text(content: dict[str, Any], draft: Draft) -> str:
    texts = []
    for part in listed(content.get("parts"), "parts") or [content.get("text") or content.get("result")]:
        if isinstance(part, dict) and not isinstance(part.get("text"), str):
            draft.note("Put a placeholder for media that is not in the file")
            texts.append(
                "[image left out]" if "image" in str(part.get("content_type")) else "[media left out]"
            )
        elif part is not None:
            texts.append(part["text"] if isinstance(part, dict) else str(part))
    return "\n".join(texts)
