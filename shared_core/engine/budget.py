"""Divides a token budget between the system prompt, tools, recent messages, summary and recall."""

from collections.abc import Sequence
from typing import NamedTuple

from shared_core.counters.base import TokenCounter, Tool
from shared_core.counters.calibration import Correction
from shared_core.errors import BudgetError
from shared_core.policies import Policy, SummaryPolicy

LEAST_ROOM = 5
"""The smallest usable room: one message of one token, with its framing."""
_LEAST_GAIN = 190
"""In a small window, recent turns borrow from the recall share rather than compact one at a time."""


class Frame(NamedTuple):
    """How one request's budget divides into fixed costs and room for the conversation."""

    budget: int
    request: int
    """The tokens of the tool schemas and of the request's own framing."""
    tools: int
    room: int
    """The tokens left after `request`, the leading system prompt and the safety margin."""


class Held(NamedTuple):
    """Token counts of the content that a compaction may not evict."""

    steps: int = 0
    """The tokens of pinned and whitelisted steps."""
    sentences: int = 0
    """The tokens of protected sentences."""


NOTHING_HELD = Held()


def most_held(room: int) -> Held:
    return Held(room // 2, room // 4)


class Limits(NamedTuple):
    """A policy's shares of the room, in tokens."""

    room: int
    trigger: int
    """A compaction is due when the summary and the steps take more than this."""
    target: int
    """The tokens of steps that a compaction aims to keep."""
    ceiling: int
    """The most tokens of steps that it may keep, if the last few messages need more than `target`."""
    gain: int
    """The fewest tokens that a compaction must free to be worth invalidating the prompt cache."""
    summary: int
    recall: int


def frame_for(
    budget: int,
    counter: TokenCounter,
    system: int,
    tools: Sequence[Tool] = (),
    correction: Correction | None = None,
) -> Frame:
    """The frame of a request whose system prompt takes `system` tokens."""
    margin = budget - (correction or Correction(counter.margin)).usable(budget)
    request = counter.request(tools, system=system > 0)
    room = budget - margin - request - system
    if room >= LEAST_ROOM:
        return Frame(budget, request, len(tools), room)
    parts = [f"the system prompt ({system:,} tokens)"] if system else []
    if tools:
        functions = sum(tool.get("type") != "json_schema" for tool in tools)
        names = [f"{functions} tool{'s' * (functions > 1)}"] * bool(functions)
        names += ["the response schema"] * (functions < len(tools))
        parts.append(f"{' with '.join(names)} ({request:,} tokens)")
    beside = f" beside {' and '.join(parts)}" if parts else ""
    held = f", less a margin of {margin:,} for the estimate," if margin > 0 else ""
    ways = [
        "Raise max_tokens",
        *["shorten the system prompt"] * bool(system),
        *["send fewer tools"] * bool(tools),
    ]
    raise BudgetError(
        f"The budget of {budget:,} tokens{held} leaves no room for a message{beside}. {' or '.join(ways)}."
    )


def summary_cap(policy: Policy, room: int, tool_work: bool, least: int) -> int:
    """The most tokens that the summary may take. A default share is raised towards `least`."""
    share = policy.summary_room(room, tool_work)
    by_default = isinstance(policy, SummaryPolicy) and not policy.summary_tokens
    return max(share, min(least, room // 3)) if by_default else share


def limits_for(
    policy: Policy,
    room: int,
    *,
    compacted: bool,
    tool_work: bool,
    in_loop: bool,
    held: Held = NOTHING_HELD,
    expected: int | None = None,
    least_summary: int = 0,
) -> Limits:
    """Divide `room` as the policy says.

    The shares depend on whether the session has `compacted`, used tools recently (`tool_work`) and is in the
    middle of a tool loop (`in_loop`).

    `expected` is about what the next summary will take, if that may be well below its cap.
    `least_summary` is what the summarizer needs. It comes out of the recall share first.
    """
    # What must stay is no part of any share, or it would cause a compaction on every turn.
    free = room - held.steps - held.sentences
    summary = summary_cap(policy, free, tool_work, least_summary)
    recall = max(0, policy.recall_room(free, tool_work) - summary + policy.summary_room(free, tool_work))
    # A running tool loop may draw on the recall share: compacting inside a turn costs the most.
    aside = 0 if in_loop else recall
    stable = free - aside
    return Limits(
        room=room,
        trigger=room - free + int(policy.trigger * (stable if compacted else free)),
        target=held.steps
        + max(0, int(policy.target * stable) - min(summary, summary if expected is None else expected)),
        ceiling=room - aside // 2 - summary - held.sentences,
        gain=max(int((policy.trigger - policy.target) * stable / 2), min(_LEAST_GAIN, aside // 3)),
        summary=summary,
        recall=recall,
    )
