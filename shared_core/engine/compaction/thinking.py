"""Keeps Claude's thinking blocks valid when a compaction falls inside a tool loop."""

from collections.abc import Mapping, Sequence

from shared_core.counters.parts import is_signed
from shared_core.engine.shorten_message import USEFUL, cut
from shared_core.engine.tool_results import treatment
from shared_core.engine.view import View, open_turn
from shared_core.options.settings import Settings
from shared_core.records import Entry
from shared_core.strategies.steps import Step

_RESULTS_SHARE = 8


def can_wait(cause: str | None, view: View, room: int, settings: Settings) -> bool:
    """Whether to put off a compaction: `view` still fits, and compacting would invalidate its thinking."""
    if not settings.bound_reasoning or cause not in ("tokens", "messages", "turns"):
        return False
    return view.tokens <= room and any(map(_thinks, _loop(view)))


def opening_step(view: View, settings: Settings) -> Step | None:
    """The tool loop's first step, if it must stay because Claude needs the turn to start with thinking."""
    steps = () if settings.bound_reasoning else _loop(view)
    return steps[0] if steps and _thinks(steps[0]) and not all(map(_thinks, steps)) else None


def opening_results(view: View, room: int, settings: Settings) -> list[Entry]:
    """Shortened copies of the long tool results in `opening_step`, which would crowd out later steps."""
    step = opening_step(view, settings)
    if step is None or step.pinned:
        return []
    results = [n for n, entry in enumerate(step.entries) if entry.message.role == "tool"]
    cap = max(USEFUL, room // _RESULTS_SHARE // max(1, len(results)))
    return [
        cut(step.entries[n], cap, settings.counter)
        for n in results
        if step.shown[n].tokens > cap
        and step.entries[n].seq not in view.edits
        and treatment(step.entries, step.entries[n].message, settings) != "exempt"
    ]


def _loop(view: View) -> Sequence[Step]:
    return view.steps[open_turn(view) + 1 :] if view.in_loop else ()


def _thinks(step: Step) -> bool:
    message = step.entries[0].message
    redacted = any(isinstance(p, Mapping) and p.get("type") == "redacted_thinking" for p in message.reasoning)
    return redacted or (bool(message.reasoning) and is_signed(message))
