"""The demo's agent run: a task, two tools, and the calls that a scripted model makes."""

import json
from collections.abc import Sequence
from typing import Any, Protocol

from shared_core.messages import Message, ToolCall
from shared_core.window import ContextWindow

SYSTEM = "You keep a bakery's menus."
TASK = "Raise the rye loaf to £4.20 in every daily menu."
MENUS = tuple(f"menus/{day}.txt" for day in ("mon", "tue", "wed", "thu", "fri", "sat", "sun"))
LOCKED = MENUS[1]
"""The menu whose edit fails."""
FAILURE = "is read-only"

_FLOURS = ("rye", "spelt", "seeded", "wholemeal", "white", "walnut")
_BAKES = ("loaf", "roll", "bagel", "baguette", "flatbread", "muffin", "scone", "cracker")


def read_file(path: str) -> str:
    """Read a menu."""
    items = [f"{flour} {bake}" for bake in _BAKES for flour in _FLOURS]
    return "\n".join([path, *(f"{item}: £{3.90 - 0.06 * n:.2f}" for n, item in enumerate(items))])


def edit_file(path: str, old: str, new: str) -> str:
    """Replace text in a menu."""
    return f"Error: {path} {FAILURE}." if path == LOCKED else "ok"


TOOLS = (read_file, edit_file)


class AgentHost(Protocol):
    def __call__(self, **options: Any) -> Sequence[Sequence[Message]]:
        """Run the agent with a memory of these options. Returns each prompt that the model got."""


def calls() -> list[ToolCall]:
    """What the model asks for, one call at a time."""
    change = {"old": "rye loaf: £3.90", "new": "rye loaf: £4.20"}
    return [
        ToolCall(f"{tool.__name__}_{n}", tool.__name__, json.dumps({"path": path, **arguments}))
        for n, path in enumerate(MENUS)
        for tool, arguments in ((read_file, {}), (edit_file, change))
    ]


def run_agent(**options: Any) -> list[Sequence[Message]]:
    """The host that needs no framework."""
    tools: dict[str, Any] = {tool.__name__: tool for tool in TOOLS}
    with ContextWindow(system=SYSTEM, **options) as window:
        window.add(Message("user", TASK))
        prompts: list[Sequence[Message]] = [window.build().messages]
        for call in calls():
            window.add(Message("assistant", tool_calls=(call,)))
            window.add(Message("tool", tools[call.name](**json.loads(call.arguments)), tool_call_id=call.id))
            prompts.append(window.build().messages)
    return prompts
