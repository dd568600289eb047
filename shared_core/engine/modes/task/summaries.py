"""Keeps one summary for each task, so that a summarizer never reads two tasks at once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from shared_core.engine.budget import Limits
from shared_core.engine.compaction.summary import summarise
from shared_core.engine.log_reader import LogReader
from shared_core.engine.modes.task.board import types_of
from shared_core.engine.view import View
from shared_core.messages import Message
from shared_core.policies.tasks.board import Board
from shared_core.policies.tasks.keepsakes import findings, is_common, with_common
from shared_core.records import SummaryItem
from shared_core.summarizers.selection import best

T = TypeVar("T")

KEPT_SHARE = 0.4
"""The largest size of a summary, as a share of the tokens that it summarises."""
_LEAST = 200
_MOST_TASKS = 12
"""Tasks that were used longer ago keep no summary. Their turns are still recalled, and still come back."""


def by_task(
    log: LogReader,
    board: Board,
    view: View,
    evicted: Sequence[Message],
    cut: Sequence[Message],
    limits: Limits,
) -> tuple[SummaryItem, ...]:
    """Update the summary of each task with `evicted` or `cut` messages. Returns the items of all tasks."""
    settings, types, rules = log.settings, types_of(log), log.settings.rules
    most = max(_LEAST, settings.policy.summary_room(settings.budget - view.systems.fixed, view.tool_work))
    shared = {item.text: item for item in view.items if is_common(item)}
    inherited = [item for item in view.items if not (item.first or is_common(item))]
    own = _grouped((i for i in view.items if i.first and not is_common(i)), lambda i: board.task_of(i.first))
    gone, short = (_grouped(part, lambda m: board.task_of(m.seq or 0)) for part in (evicted, cut))
    for task in dict.fromkeys([*gone, *short]):
        messages, shortened, previous = gone.get(task, []), short.get(task, []), own.get(task, [])
        read = [*messages, *shortened]
        new = sum(len(message.text) // 3 + 1 for message in read)
        tokens = min(most, max(_LEAST, sum(item.tokens + 4 for item in previous) + int(KEPT_SHARE * new)))
        protected = [item for item in shared.values() if item.kind == "protected"]
        # With no checkpoint, nothing that a failed summarizer owes for another task is sent with this one.
        steps = tuple(step for step in view.steps if board.task_of(step.seq or view.head.seq) == task)
        alone = view._replace(checkpoint=None, items=(*previous, *protected), steps=steps)
        items = list(summarise(log, alone, messages, limits._replace(summary=tokens), shortened).items)
        lasting = [m for m in read if not (rules and (rules.expiry(m) or rules.ratio(m) is not None))]
        said = [item for item in shared.values() if item.kind != "protected"]
        shared = {item.text: item for item in with_common(said, lasting, types)}
        shared |= {item.text: item for item in items if item.kind == "protected"}
        found = {item.text: item for item in chain(*map(findings, lasting), items) if item.kind != "value"}
        items = [
            # An item's first message is what ties it to its task, whatever a summarizer says.
            item
            if item.first and board.task_of(item.first) == task
            else replace(item, first=read[0].seq or 0)
            for item in (*found.values(), *(item for item in items if item.kind == "value"))
            if item.text not in shared
        ]
        own[task] = best(items, most, settings.counter)
    protected = [item for item in shared.values() if item.kind == "protected"]
    said = best([item for item in shared.values() if item.kind != "protected"], most // 2, settings.counter)
    recent = [task for task in board.tasks if task in own][-_MOST_TASKS:] if board.tasks else list(own)
    return tuple(
        sorted(
            chain(inherited, protected, said, *(own[task] for task in recent)), key=lambda item: item.first
        )
    )


def _grouped(things: Iterable[T], task_of: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for thing in things:
        groups.setdefault(task_of(thing), []).append(thing)
    return groups
