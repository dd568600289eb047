"""What the log readers share: sessions, branches, content and the wording of their notes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shared_core.transcripts.dialects.drafts import Draft, simplest
from shared_core.transcripts.documents import Node

EMPTY = "Skipped a hidden or empty message"
NO_MESSAGE = "Skipped a record that is not a message"
OTHER_BRANCH = "Skipped a message that was edited or regenerated"
REASONING = "Skipped a record of the model's reasoning"
SUB_AGENT_APART = "Read a sub-agent's messages as a conversation of their own"
SUB_AGENT_ELSEWHERE = "A sub-agent's own messages are in another file"
SUMMARY = "Skipped the program's own summary, and kept the messages that it replaced"


def sessions(nodes: Sequence[Node], is_header: Callable[[dict[str, Any]], bool]) -> list[list[Node]]:
    """Split `nodes` at each header, for logs of several sessions that were joined into one file."""
    found: list[list[Node]] = []
    for node in nodes:
        if not found or is_header(node.value):
            found.append([])
        found[-1].append(node)
    return found


def branch(parents: Mapping[str, str | None], leaf: str | None, tree: Node) -> list[str]:
    """The ids from the root down to `leaf`. An error gives the position of `tree`."""
    path: dict[str, None] = {}
    while leaf is not None:
        if leaf not in parents:
            raise tree.error(f"the node {leaf!r:.50} is named, but is not there.")
        if leaf in path:
            raise tree.error(f"the node {leaf!r:.50} is its own ancestor.")
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def field(value: Any, *keys: str) -> Any:
    """`value[keys[0]][keys[1]]...`, or None if any step is missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_part(text: Any) -> dict[str, Any]:
    """An OpenAI-format text part."""
    return {"type": "text", "text": text}


def media_part(media_type: Any, data: Any) -> dict[str, Any]:
    """An OpenAI-format image or file part for the base64 `data`."""
    url = f"data:{media_type};base64,{data}"
    if str(media_type).startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"file_data": url}}


def placeholder(what: str, draft: Draft) -> str:
    """The text that stands in for media which the file lacks. The gap is noted for a warning."""
    draft.note("Put a placeholder for media that is not in the file")
    return f"[{what} left out]"


def content_of(parts: list[Any]) -> Any:
    """A message's content, or None if the parts hold nothing."""
    return simplest([part for part in parts if part != text_part("")]) or None
