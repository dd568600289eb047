"""LangSmith's runs. A run's inputs and outputs are one conversation, which a later run may continue."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from shared_core.messages import Message, evolve
from shared_core.transcripts import lists
from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.logs.records import field

_INPUT_KEYS = ("messages", "input", "prompts")
_OUTPUT_KEYS = ("messages", "generations", "choices", "message", "output", "text")


def claims(values: Sequence[dict[str, Any]]) -> bool:
    """Whether every object is a LangSmith run. One that is copied from the site has no `run_type`."""
    return all(
        ("run_type" in value and "inputs" in value)
        or (field(value, "inputs", "messages") and "outputs" in value)
        for value in values
    )


def conversations(nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
    """The conversations in the runs. A run that continues an earlier one's messages extends it."""
    found: list[Conversation] = []
    ends: dict[int, int] = {}  # Where in `found` the conversation with each hash is.
    for run in _outermost(nodes, reading):
        new, thread = _conversation(run, reading), _thread(run.value)
        hashes = list(accumulate(map(_gist, new.messages), lambda *both: hash(both), initial=hash(thread)))
        if (known := next((key for key in reversed(hashes[:-1]) if key in ends), None)) is None:
            ends[hashes[-1]] = len(found)
            found.append(new)
        else:
            ends[hashes[-1]] = at = ends.pop(known)
            old = found[at]
            messages = (*old.messages, *new.messages[len(old.messages) :])
            found[at] = replace(old, messages=messages, tools=new.tools or old.tools)
    return found


def _outermost(nodes: Sequence[Node], reading: Reading) -> list[Node]:
    """The runs that were given messages and lie in no other such run, oldest first."""
    runs = list(_with_children(nodes, ""))
    parents = {lists.label(run.value, "id") or run.place: parent for run, parent in runs}
    chats = {lists.label(run.value, "id") or run.place for run, _ in runs if _inputs(run)}
    chosen = []
    for run, parent in runs:
        above = set()
        while parent and parent not in above:
            above.add(parent)
            parent = parents.get(parent, "")
        if above & chats:
            reading.note("Skipped a step or a sub-agent inside a run that was read", run.place)
        elif not _inputs(run):
            reading.note("Skipped a run that was given no messages", run.place)
        else:
            chosen.append(run)
    return sorted(chosen, key=lambda run: lists.label(run.value, "start_time"))


def _with_children(nodes: Sequence[Node], parent: str) -> Iterator[tuple[Node, str]]:
    for run in nodes:
        if not run.is_object:
            raise run.error(f"a run must be an object, not {run.value!r:.40}.")
        yield run, parent or lists.label(run.value, "parent_run_id")
        if isinstance(run.value.get("child_runs"), list):
            children = run.child("child_runs").children()
            yield from _with_children(children, lists.label(run.value, "id") or run.place)


def _conversation(run: Node, reading: Reading) -> Conversation:
    data, request = run.value, run.child("inputs")
    if tools := field(data, "extra", "invocation_params", "tools"):
        request = request._replace(value={"tools": tools, **request.value})
    asked = lists.conversation(_inputs(run), run.place, reading, request)
    outputs = _messages(run.child("outputs"), _OUTPUT_KEYS, "assistant") if data.get("outputs") else []
    if data.get("outputs") and not outputs:
        reading.note("Skipped a run's outputs, which hold no message", run.place)
    if any(len(choices) > 1 for choices in _alternatives(data)):
        reading.note("Read only the first of a run's prompts or alternative replies", run.place)
    before, after = _joined(asked.messages, lists.conversation(outputs, run.place, reading, None).messages)
    start, end = (reading.time(data.get(key), run.place) for key in ("start_time", "end_time"))
    messages = [evolve(message, created_at=message.created_at or start) for message in before]
    messages += [evolve(message, created_at=message.created_at or end) for message in after]
    name = _thread(data) or lists.label(data, "id")
    return replace(asked, messages=tuple(messages), id=name, title=lists.label(data, "name"))


def _joined(
    asked: Sequence[Message], given: Sequence[Message]
) -> tuple[Sequence[Message], Sequence[Message]]:
    """The messages from before the run, and those that it made. A graph returns its whole state."""
    wanted, gists = list(map(_gist, asked)), list(map(_gist, given))
    for end in range(len(given), len(asked) - 1, -1):
        if gists[end - len(asked) : end] == wanted:
            return given[:end], given[end:]
    repeated = max((n + 1 for n, gist in enumerate(gists) if gist in wanted[-1:]), default=0)
    return asked, given[repeated:]


def _gist(message: Message) -> int:
    """A hash of `message` that is the same in every dialect, and ignores the message's id."""
    return hash((message.role, message.text, message.tool_call_id, *(call.id for call in message.tool_calls)))


def _thread(data: dict[str, Any]) -> str:
    metadata = field(data, "extra", "metadata") or data.get("metadata")
    return lists.label(metadata, *lists.SESSION_KEYS) if isinstance(metadata, dict) else ""


def _alternatives(data: dict[str, Any]) -> list[list[Any]]:
    batches = [field(data, "inputs", "messages"), field(data, "outputs", "generations")]
    found = [batch for batch in batches if _is_batch(batch)]
    found += [batches[1][0] if _is_batch(batches[1]) else batches[1], field(data, "outputs", "choices")]
    return [choices for choices in found if isinstance(choices, list)]


def _is_batch(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list) and not _is_pair(value[0])


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str)


def _inputs(run: Node) -> list[Node]:
    """A run's input messages. Plain text counts only in a model's run, since any step may have an `input`."""
    if not isinstance(run.value.get("inputs"), dict):
        return []
    is_model = run.value.get("run_type") == "llm"
    return _messages(run.child("inputs"), _INPUT_KEYS if is_model else _INPUT_KEYS[:1], "user")


def _messages(node: Node, keys: Sequence[str], role: str) -> list[Node]:
    """The messages under the first of `keys` that has any. Plain text is taken for `role`'s."""
    value = node.value
    if isinstance(value, str):
        return [node._replace(value={"role": role, "content": value})] if value else []
    if _is_pair(value):
        return [node._replace(value={"role": value[0], "content": value[1]})]
    if isinstance(value, list):
        only_first = _is_batch(value) or node.path.removesuffix("[0]").endswith(("generations", "choices"))
        children = node.children()[: 1 if only_first else None]
        return [one for child in children for one in _messages(child, keys, role) or _as_written(child)]
    if lists.dialect_of(value):
        return [node]
    inner = node.value if node.is_object else {}
    return next(
        (found for key in keys if key in inner and (found := _messages(node.child(key), keys, role))), []
    )


def _as_written(node: Node) -> list[Node]:
    """Keep an unreadable object in `messages`, so that it is later refused with its position."""
    return [node] if node.is_object and ".messages[" in node.path else []
