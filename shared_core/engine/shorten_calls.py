"""Leaves out the last of a step's parallel calls, when there are too many for all to be sent."""

from bisect import bisect_right
from dataclasses import replace

from shared_core.counters.base import TokenCounter
from shared_core.engine.shorten_message import USEFUL, cut, with_first_calls
from shared_core.records import Entry
from shared_core.strategies.steps import Step, counted, make_step


def call_count(step: Step) -> int:
    return sum(len(entry.message.tool_calls) for entry in step.sent)


def fewer_calls(step: Step, tokens: int, counter: TokenCounter) -> Step | None:
    """`step` with only as many calls, and their results, as fit in `tokens`. None if no call fits.

    The first ones stay, because Gemini signs only the first call of a step.
    """
    short = [cut(entry, USEFUL, counter) if entry.message.role == "tool" else entry for entry in step.entries]
    counts = range(1, call_count(step))
    count = bisect_right(counts, tokens, key=lambda count: _first(short, count, counter).tokens)
    if not count:
        return None
    part = _first(short, count, counter)
    return replace(step, sent=part.sent, tokens=part.tokens)


def _first(entries: list[Entry], count: int, counter: TokenCounter) -> Step:
    kept, waiting = [], list[str]()
    for entry in entries:
        message = entry.message
        if message.tool_calls:
            waiting = [call.id for call in message.tool_calls[:count]]
            kept.append(counted(with_first_calls(entry, count, counter), counter))
        elif message.role != "tool":
            kept.append(entry)
        elif message.tool_call_id in waiting:
            waiting.remove(message.tool_call_id)
            kept.append(entry)
    return make_step(kept, kept, counter)
