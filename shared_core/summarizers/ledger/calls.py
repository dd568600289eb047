"""Pairs each tool call in a run of messages with its result."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from shared_core.messages import Message
from shared_core.text.json_text import parse

_ACTION_INPUT = re.compile(r"^Action Input: *(.*)", re.MULTILINE | re.DOTALL)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


class Call(NamedTuple):
    """A tool call, paired with its result if it has one."""

    tool: str
    arguments: dict[str, Any]
    message: Message
    """The assistant message that made the call."""
    result: Message | None

    @property
    def seq(self) -> int:
        """The `seq` of the result, or of the call if there is no result."""
        return (self.result or self.message).seq or 0


def calls_in(messages: Sequence[Message]) -> Iterator[Call]:
    """Each tool call in `messages`, in order, with its result."""
    for position, message in enumerate(messages):
        if not (made := _made(message)):
            continue
        # Providers reuse call ids across turns, so a result belongs to the nearest call before it.
        results: dict[str | None, list[Message]] = {}
        for later in map(messages.__getitem__, range(position + 1, len(messages))):
            if later.role in ("user", "assistant"):
                break
            if later.role in ("tool", "function"):
                results.setdefault(later.tool_call_id, []).append(later)
        for call_id, tool, text in made:
            own = results.get(call_id)
            yield Call(tool, _arguments(text, message), message, own.pop(0) if own else None)


def words_of(name: str) -> list[str]:
    """The words of a name such as `send_email` or `MultiEdit`, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def _made(message: Message) -> list[tuple[str | None, str, str]]:
    older = message.extra.get("function_call")
    if older and hasattr(older, "get"):
        return [(None, str(older.get("name")), str(older.get("arguments") or ""))]
    return [(call.id, call.name, call.arguments) for call in message.tool_calls]


def _arguments(text: str, message: Message) -> dict[str, Any]:
    if not text and (written := _ACTION_INPUT.search(message.text)):
        text = written[1].strip().strip("`")  # A ReAct step has them in its text.
    data = _python_dict(text) or parse(text)
    if isinstance(data, dict):
        return data
    return {"input": data or text} if text.strip() else {}


def _python_dict(text: str) -> Any:
    """Arguments as Python prints them, which is how a ReAct agent repeats its earlier steps."""
    try:
        return parse(json.dumps(ast.literal_eval(text))) if text.startswith("{'") else None
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
