"""Applies the limits that are counted in turns: a user message and all that follows up to the next one."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from shared_core.engine.budget import Held, Limits
from shared_core.engine.view import View
from shared_core.options.settings import Settings
from shared_core.strategies.steps import OPENER, Step
from shared_core.text.cohesion import BLOCK, change_of_topic

_FENCE = 40
"""About what a summary takes around its protected sentences."""
_ROUNDING = 2


def turns_in(steps: Sequence[Step]) -> int:
    """The number of turns that a compaction could evict: those whose user message is not pinned."""
    return sum([step.role == "user" and not step.pinned for step in steps])


def recent_start(steps: Sequence[Step], turns: int) -> int:
    """The index in `steps` where the last `turns` finished turns start. An unfinished turn is extra."""
    if steps and (steps[-1].role != "assistant" or steps[-1].uses_tools):
        turns += 1
    for position in range(len(steps) - 1, -1, -1):
        turns -= steps[position].role == "user"
        if not turns:
            return position
    return 0


def with_recent(limits: Limits, view: View, held: Held, settings: Settings) -> Limits:
    """`limits` with room for as many of the last turns as fit, taken from recall and then the summary."""
    free = limits.room - held.sentences - _FENCE * bool(held.sentences)
    tokens, needed = held.steps + view.systems.extra, 0
    opener = settings.counter.message(OPENER) if needs_opener(view.steps) else 0
    for step in reversed(view.steps[recent_start(view.steps, settings.counts.turns) :]):
        tokens += 0 if step.pinned else step.tokens
        if tokens + opener > free:
            break
        if step.role == "user":
            needed = tokens + opener
    # They outlast every compaction, so under a lower trigger each turn would cause one.
    roomy = needed + held.sentences + limits.summary + 2 * limits.gain
    limits = limits._replace(
        trigger=max(limits.trigger, min(roomy, int(settings.policy.trigger * limits.room)))
    )
    if needed <= limits.ceiling:
        return limits
    return limits._replace(ceiling=needed, summary=min(limits.summary, free - needed))


def needs_opener(steps: Sequence[Step]) -> bool:
    """Whether the kept steps might not start with a user message, and so need a placeholder first."""
    return any(step.pinned or step is steps[0] for step in steps if step.role != "user")


def at_turn(limits: Limits, view: View, settings: Settings) -> tuple[Limits, int]:
    """Move the compaction's cut to a nearby change of topic. Returns the new limits, and the turns moved."""
    steps, counts = view.steps, settings.counts
    starts = [position for position, step in enumerate(steps) if step.role == "user"]
    gone = [0, *accumulate(0 if step.pinned else step.tokens for step in steps)]
    left = [view.step_tokens + view.systems.extra - gone[start] for start in starts]
    recent = recent_start(steps, counts.turns)
    last = sum(start < recent for start in starts)
    usual = next((n for n, tokens in enumerate(left) if tokens <= limits.target), len(starts))
    if counts.turns_due and turns_in(steps) >= counts.turns_due:
        usual = max(usual, min(last, len(starts) - int(counts.turns_due * settings.policy.target)))
    if not 0 < usual <= last:
        return limits, 0
    most = min(limits.ceiling, limits.target + limits.gain)
    first = max(1, usual - counts.turns_moved, (usual + 1) // 2)
    places = [n for n in range(first, min(last, usual + counts.turns_moved) + 1) if left[n] <= most]
    skipped = max(0, first - BLOCK)
    bounds = [*starts, len(steps)][skipped : usual + counts.turns_moved + BLOCK + 1]
    texts = ["\n".join(m.text for step in steps[a:b] for m in step.messages) for a, b in pairwise(bounds)]
    place = skipped + change_of_topic(texts, [n - skipped for n in places], usual - skipped)
    return limits._replace(target=left[place] + _ROUNDING), place - usual
