"""Finds the current task's last turns, and shortens them to fit."""

from collections.abc import Sequence

from shared_core.engine.log_reader import LogReader
from shared_core.engine.shorten_message import cut, fair_cap
from shared_core.engine.tool_results import cleared, treatment
from shared_core.engine.view import View, steps_of
from shared_core.messages import SYSTEM_ROLES, aware
from shared_core.options.settings import Settings
from shared_core.policies.tasks.board import Board
from shared_core.strategies.steps import Step, reshown, size_of, tokens_of

Turn = list[Step]

_REACH = 60
"""The messages that are read back from the end of a turn, beside its first."""
_LEAST_MESSAGE = 60
_LEAST_TURN = 140
_WHOLE_QUESTION = 160
"""The newest finished turn's user message is not cut below this."""


def turns_of(log: LogReader, view: View, board: Board, most: int, *, unfinished: bool) -> list[Turn]:
    """The current task's last `most` finished turns, followed by the open turn if `unfinished`."""
    task, numbered = board.current, _numbered(view)
    spans = task.turns[-most - unfinished :]
    turns = []
    if len(task.turns) <= most and board.task_of(0) == task.id:
        start = spans[0][0] if spans else board.seq + 1
        turns.append([step for seq, step in numbered if seq < start])  # The assistant spoke first.
    for first, last in spans:
        steps = [step for seq, step in numbered if first <= seq <= (last or board.seq)]
        if view.checkpoint and first <= view.checkpoint.upto and (last or not unfinished):
            older = _read_back(log, view, first, min(last or board.seq, view.checkpoint.upto))
            steps = in_order([*older, *steps], view)
        turns.append(steps)
    return turns


def in_order(steps: Sequence[Step], view: View) -> list[Step]:
    return sorted(steps, key=lambda step: step.seq or view.head.seq + 1)


def within(turns: Sequence[Turn], tokens: int, settings: Settings) -> list[Turn]:
    """Shorten or drop `turns` to fit about `tokens`. The newest is cut least, and is always kept."""
    sizes = [tokens_of(turn) for turn in turns]
    if sum(sizes) <= tokens or not turns:
        return list(turns)
    for_older = min(sum(min(size, _LEAST_TURN) for size in sizes[:-1]), tokens // 2)
    kept = [_shortened(turns[-1], tokens - for_older, settings, _WHOLE_QUESTION)]
    tokens -= tokens_of(kept[0])
    cap = max(_LEAST_TURN, fair_cap(sizes[:-1], tokens))
    for turn in reversed(turns[:-1]):
        turn = _shortened(turn, min(cap, tokens), settings)
        if (tokens := tokens - tokens_of(turn)) < 0:
            break
        kept.append(turn)
    return kept[::-1]


def _numbered(view: View) -> list[tuple[int, Step]]:
    numbered, unsent = [], view.head.seq + 1
    for step in view.steps:
        numbered.append((step.seq or unsent, step))
        unsent += sum(not entry.seq for entry in step.entries)
    return numbered


def _read_back(log: LogReader, view: View, first: int, last: int) -> list[Step]:
    store, settings, start = log.store, log.settings, max(first + 1, last - _REACH)
    tail = store.read(log.key, start, last) if start <= last else []
    while tail and start > first + 1 and tail[0].message.role == "tool":
        del tail[0]  # Its call is out of reach.
    here = {entry.seq for entry in view.entries}
    entries = [
        entry._replace(tokens=settings.counter.message(entry.message), counter=settings.counter.name)
        if entry.counter != settings.counter.name
        else entry
        for entry in (*store.fetch(log.key, [first]), *tail)
        if entry.seq not in here and entry.message.role not in SYSTEM_ROLES
    ]
    steps = steps_of(entries, settings)
    if markers := cleared(steps, settings):
        steps = steps_of(entries, settings, {entry.seq: entry for entry in markers})
    for step in steps:
        step.pinned = False  # It was whitelisted, and has had to yield.
    return [step for step in steps if not (step.expires and step.expires <= aware(log.now()))]


def _shortened(turn: Turn, tokens: int, settings: Settings, question: int = 0) -> Turn:
    """Without its earliest tool work if need be, and with its long messages cut to one length."""
    if tokens_of(turn) <= tokens:
        return turn
    turn, counter = list(turn), settings.counter
    while len(turn) > 2 and size_of(turn) * _LEAST_MESSAGE > tokens < tokens_of(turn):
        del turn[1]
    cap = max(_LEAST_MESSAGE, fair_cap([entry.tokens for step in turn for entry in step.shown], tokens))
    steps = []
    for step in turn:
        shown = [
            entry
            if entry.tokens <= max(cap, question * (step.role == "user"))
            or treatment(step.entries, entry.message, settings) == "exempt"
            else min(cut(whole, cap, counter), entry, key=lambda e: e.tokens)
            for whole, entry in zip(step.entries, step.shown, strict=True)
        ]
        steps.append(step if tuple(shown) == step.shown else reshown(step, shown, counter))
    return steps
