"""Applies the `tool_results` option: exempts, caps or clears a tool's results."""

from collections.abc import Sequence

from shared_core.engine.shorten_message import cut, marker
from shared_core.messages import Message, marked
from shared_core.options.settings import Settings
from shared_core.options.tool_results import ANY_TOOL, Treatment
from shared_core.records import Entry
from shared_core.strategies.steps import Step, counted


def treatment(step: Sequence[Entry], message: Message, settings: Settings) -> Treatment | None:
    """The `tool_results` setting for `message`, if it is a tool result of `step` and has one."""
    wishes = settings.tool_results
    if not wishes or message.role not in ("tool", "function"):
        return None
    names = (c.name for e in step for c in e.message.tool_calls if c.id == message.tool_call_id)
    return wishes.get(next(names, message.name or ANY_TOOL), wishes.get(ANY_TOOL))


def capped(step: Sequence[Entry], settings: Settings) -> list[Entry]:
    """The entries of `step`, with tool results cut to their caps.

    A cap applies from the first prompt on, so it never changes a result that was already sent.
    """
    caps = [treatment(step, entry.message, settings) for entry in step]
    return [
        cut(entry, cap, settings.counter) if isinstance(cap, int) else entry
        for entry, cap in zip(step, caps, strict=True)
    ]


def cleared(steps: Sequence[Step], settings: Settings) -> list[Entry]:
    """Markers for the results that are to be cleared and that the model has already answered."""
    markers = []
    for step in steps[:-1] if "clear" in settings.tool_results.values() else ():
        for whole, shown in zip(step.entries, step.shown, strict=True):
            if not step.pinned and treatment(step.entries, whole.message, settings) == "clear":
                short = counted(marked(whole.message, "shortened", content=marker(whole)), settings.counter)
                if short.tokens < shown.tokens:
                    markers.append(short)
    return markers
