"""Converts ReAct's actions and observations, which are plain text, to tool calls and results.

Left as user messages, each observation would open a turn, and the task would be evicted like any old one.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from shared_core.messages import Message, ToolCall, evolve

_ACTION = re.compile(r"^Action: *([^\n]{1,64})", re.MULTILINE)
_OBSERVATION = "Observation: "
_COMPLAINTS = ("Error while parsing the output: ", "FAILURE: Your previous response was empty.")


def with_calls(messages: Sequence[Message]) -> tuple[list[Message], set[str]]:
    """`messages` with each action and its observation as one tool step, and the ids made up for that."""
    paired, ids = list(messages), set()
    for n, (action, result) in enumerate(pairwise(messages)):
        if name := _tool_name(action, result):
            # Nine letters and digits are an id that every provider's rules leave alone.
            call = ToolCall(f"re{n:07d}", name, "")
            paired[n] = evolve(action, tool_calls=(call,))
            paired[n + 1] = evolve(result, role="tool", tool_call_id=call.id)
            ids.add(call.id)
    return paired, ids


def without_calls(message: Message, ids: set[str], given: Message | None) -> Message:
    """The reverse of `with_calls`, for a message that was `given` and may since have been shortened."""
    if message.tool_calls and message.tool_calls[0].id in ids:
        return evolve(message, tool_calls=())
    if message.tool_call_id in ids:
        role, call_id = (given.role, given.tool_call_id) if given else ("user", None)
        return evolve(message, role=role, tool_call_id=call_id)
    return message


def _tool_name(action: Message, result: Message) -> str | None:
    if action.role != "assistant" or action.tool_calls or result.role not in ("user", "tool"):
        return None
    if result.text.startswith(_COMPLAINTS):
        return "retry"
    found = _ACTION.search(action.text) if result.text.startswith(_OBSERVATION) else None
    return found[1].strip() if found else None
