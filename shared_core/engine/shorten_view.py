"""Shortens the steps that cannot be evicted, when they alone exceed the room.

Nothing here is stored. One oversized message therefore costs the session nothing once it has passed.
"""

from collections.abc import Callable

from shared_core.counters.base import TokenCounter
from shared_core.engine.shorten_calls import call_count, fewer_calls
from shared_core.engine.shorten_message import USEFUL, cut, fair_cap, without_media
from shared_core.engine.systems import systems_of
from shared_core.engine.tool_results import treatment
from shared_core.engine.view import View, summarised, with_steps
from shared_core.errors import BudgetError, warn
from shared_core.messages import Message
from shared_core.options.settings import Settings
from shared_core.records import Entry
from shared_core.strategies.steps import OPENER, Step, counted, newest_user, reshown

Pick = Callable[[Step, Message], bool]


def opener(view: View, counter: TokenCounter) -> Entry | None:
    """A placeholder user message, if the prompt would otherwise start with another role."""
    if view.summary or not view.messages or view.messages[0].role == "user":
        return None
    return counted(OPENER, counter)


def excess(view: View, room: int, counter: TokenCounter) -> int:
    first = opener(view, counter)
    return view.tokens + (first.tokens if first else 0) - room


def trim_bulk(view: View, room: int, settings: Settings, least: int = USEFUL) -> View:
    """Cut tool results, then the assistant's arguments, text and media, until `view` fits."""
    counter, newest = settings.counter, view.steps[-1].entries if view.steps else None

    def free(step: Step, message: Message) -> bool:
        exempt = treatment(step.entries, message, settings) == "exempt"
        return not exempt and (not step.pinned or step.entries is newest)

    view = _cap(view, room, counter, lambda s, m: free(s, m) and m.role in ("tool", "function"), least)
    return _cap(view, room, counter, lambda s, m: free(s, m) and m.role == "assistant", least)


def squeeze(view: View, room: int, settings: Settings) -> View:
    """Shorten `view` to fit in `room`: tool results first, and the newest user message last."""
    counter = settings.counter
    fitted = _sparing_the_user(view, room, settings)
    if excess(fitted, room, counter) <= 0:
        return fitted
    position = newest_user(view.steps)
    if position is not None and (whole := view.steps[position].tokens) > room // 2:
        if settings.on_oversize == "raise":
            raise BudgetError(
                f"The newest user message ({whole:,} tokens) cannot be sent whole: the budget leaves "
                f'{room:,} for the conversation. Raise max_tokens, or set on_oversize="shorten".'
            )
        view = _cut_user(view, position, whole - excess(fitted, room, counter), room, counter)
        warn(
            f"The newest user message ({whole:,} tokens) was cut to {view.steps[position].tokens:,} "
            "to fit the budget. Raise max_tokens to send it whole."
        )
        fitted = _sparing_the_user(view, room, settings)
    if excess(fitted, room, counter) <= 0:
        return fitted
    return _with_fewer_calls(fitted, room, counter) or _at_any_cost(fitted, room, counter)


def _sparing_the_user(view: View, room: int, settings: Settings) -> View:
    counter = settings.counter
    view = trim_bulk(view, room, settings)
    if view.summary and (over := excess(view, room, counter)) > 0:
        view = summarised(view, view.items, view.summary.tokens - over, counter)
    return trim_bulk(view, room, settings, 0)


def _cut_user(view: View, position: int, most: int, room: int, counter: TokenCounter) -> View:
    step = view.steps[position]
    # It is cut anyway, so the turn's own step and the summary keep enough to be of use.
    useful = min(sum(other.tokens for other in view.steps[position + 1 :]), room // 4)
    useful += min(view.summary.tokens if view.summary else 0, room // 4)
    tokens = max(min(most, room - useful), room // 4)
    entry = without_media(step.shown[0], counter)
    if entry.tokens > tokens:
        entry = cut(step.shown[0], tokens, counter)
    steps = list(view.steps)
    steps[position] = reshown(step, [entry], counter)
    return with_steps(view, steps)


def _with_fewer_calls(view: View, room: int, counter: TokenCounter) -> View | None:
    """`view` without some of its newest step's calls, if no cut to their texts makes room for all."""
    if not view.steps or (total := call_count(newest := view.steps[-1])) < 2:
        return None
    if excess(_cap(view, room, counter, lambda step, _: step is newest, 0), room, counter) <= 0:
        return None
    step = fewer_calls(newest, newest.tokens - excess(view, room, counter), counter)
    if step is None:
        return None
    warn(
        f"Only {call_count(step)} of {total} parallel tool calls fit in the room of {room:,} tokens. "
        "The others were left out, with their results. Raise max_tokens to send them all."
    )
    return with_steps(view, [*view.steps[:-1], step])


def _at_any_cost(view: View, room: int, counter: TokenCounter) -> View:
    warn(f"The pinned, exempt and newest messages exceed the room of {room:,} tokens. Some were cut.")
    position = newest_user(view.steps)
    last = view.steps[-1 if position is None else position].entries if view.steps else None
    systems = systems_of(view.systems.given, view.systems.leading, (), counter)
    view = with_steps(view, view.steps, systems)
    view = _cap(view, room, counter, lambda step, _: step.entries is not last, 0)
    while excess(view, room, counter) > 0 and len(view.steps) > 1:
        oldest = next(step for step in view.steps if step.entries is not last)
        view = with_steps(view, [step for step in view.steps if step is not oldest])
    view = _cap(view, room, counter, lambda *_: True, 0)
    if excess(view, room, counter) <= 0:
        return view
    if position is None:
        return with_steps(view, ())
    raise BudgetError(f"The budget leaves {room:,} tokens, too few for any message. Raise max_tokens.")


def _cap(view: View, room: int, counter: TokenCounter, pick: Pick, least: int) -> View:
    """Cut the picked messages to one common cap, as high as fits."""
    over = excess(view, room, counter)
    if over <= 0:
        return view
    sizes = [entry.tokens for step in view.steps for entry in step.shown if pick(step, entry.message)]
    if not sizes:
        return view
    cap, steps = max(least, fair_cap(sizes, sum(sizes) - over)), []
    for step in view.steps:
        shown = [
            min(cut(whole, cap, counter), entry, key=lambda e: e.tokens)
            if entry.tokens > cap and pick(step, entry.message)
            else entry
            for whole, entry in zip(step.entries, step.shown, strict=True)
        ]
        steps.append(reshown(step, shown, counter))
    return with_steps(view, steps)
