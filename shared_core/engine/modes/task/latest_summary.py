"""Composes the notes folder's latest summary, and picks the lines of it that a prompt needs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from shared_core.engine.log_reader import LogReader
from shared_core.engine.modes.task.board import board_at, types_of
from shared_core.engine.modes.task.summaries import KEPT_SHARE
from shared_core.engine.view import View
from shared_core.policies.tasks.board import Board, type_of
from shared_core.policies.tasks.handover import Note, notes_in, split, written
from shared_core.policies.tasks.keepsakes import common, findings, is_common
from shared_core.policies.tasks.subject import closeness, enough
from shared_core.records import SummaryItem
from shared_core.summarizers import ranks

_CARRIED, _ASKED_FOR = 4.4, 9.0
_NO_TASK, _OF = "without a name", " › "
_FEW = 2
"""More values than this under one label are a listing."""
_MOST_LESSER = 6
"""Of a task's values and plain sentences. The room beyond is better spent on earlier sessions."""


def latest_summary(log: LogReader, view: View, earlier: str) -> str:
    """Summarise the session for the notes folder, keeping what still fits of the `earlier` summary."""
    count = log.settings.counter.text
    covered = view.head.tokens - sum(entry.tokens for entry in view.systems.leading if entry.seq)
    return written(_ranked(log, view, earlier), int(KEPT_SHARE * covered) + count(earlier), count)


def for_heir(log: LogReader, view: View, items: Sequence[SummaryItem]) -> tuple[SummaryItem, ...]:
    """`items` for a new session. Message numbers will differ there, so each label gets its task's id."""
    board = board_at(log, view, view.head.seq)
    return tuple(
        item
        if is_common(item) or not item.first
        else replace(item, label=f"{board.task_of(item.first) or _NO_TASK}{_OF}{item.label}", first=0, last=0)
        for item in items
    )


def carried(
    summary: str, items: Sequence[SummaryItem], board: Board, subject: frozenset[str], known: str
) -> list[SummaryItem]:
    """The lines of earlier sessions' summaries to show in this prompt.

    Those are the lines about the current task, and others that match `subject` better than the text already
    `known` does.
    """
    notes = [note for item in items if not (item.first or is_common(item)) for note in _notes(item, board)]
    # Those of the folder's lines that this session wrote are in its log, where recall finds them.
    notes += (n for n in notes_in(summary) if n.task not in board.tasks or n.task == board.current.id)
    task, mine = board.current.id, closeness(subject, known) if subject and notes else 0
    own, others = [], []
    for note in {note.text: note for note in notes}.values():
        if (note.text.partition(": ")[2] or note.text) in known:
            continue
        close = closeness(subject, note.text) if subject else 0
        score = _ASKED_FOR if close >= enough(subject) else _CARRIED
        item = SummaryItem(note.text, "sentence", 0, 0, "earlier", score)
        # A task of this type in an earlier session is the one that this task goes on with.
        if not task or note.task in ("", task) or (type_of(task) and type_of(note.task) == type_of(task)):
            own.append(item)
            mine = max(mine, close)
        else:
            others.append((close, item))
    least = max(enough(subject), mine + 1, *(close for close, _ in others))
    return own + [item for close, item in others if close >= least]


def _ranked(log: LogReader, view: View, earlier: str) -> Iterator[tuple[int, Note]]:
    """What lasts of this session, then what the summary before held, then the rest."""
    board, types, rules = board_at(log, view, view.head.seq), types_of(log), log.settings.rules
    kept = [m for step in view.steps for m in step.messages if not (rules and rules.expiry(m))]
    items = [*view.items, *(item for m in kept for item in (*common(m, types), *findings(m)))]
    items = sorted(
        (i for i in items if not i.expires and i.kind != "tally"), key=lambda i: (-i.score, -i.last)
    )
    first: dict[str, list[tuple[int, Note]]] = {"": []}
    lesser: dict[str, list[tuple[int, Note]]] = {}
    labels = Counter(item.label for item in items if item.kind == "value")
    said = "\n".join(item.text for item in items if item.kind != "value")
    for item in items:
        lasts = item.kind in ("prose", "protected") or item.lasting or item.shared
        listed = item.kind == "value" and (labels[item.label] > _FEW or item.text in said)
        for note in _notes(item, board) if lasts or not (listed or item.score < ranks.DECISION) else ():
            (first if lasts else lesser).setdefault(note.task, []).append((item.first, note))
    yield from first.pop("")
    yield from _in_turn(list(first.values()))
    before: dict[str, list[tuple[int, Note]]] = {}
    for note in notes_in(earlier):
        before.setdefault(note.task, []).append((0, note))
    yield from _in_turn(list(before.values()))
    yield from _in_turn([notes[:_MOST_LESSER] for notes in lesser.values()])


def _in_turn(lists: Sequence[Sequence[tuple[int, Note]]]) -> Iterator[tuple[int, Note]]:
    """One of each task after another, so that a busy task cannot crowd out the others."""
    return filter(None, chain.from_iterable(zip_longest(*lists)))


def _notes(item: SummaryItem, board: Board) -> list[Note]:
    task, label = board.task_of(item.first), item.label
    if not item.first:
        task, _, label = label.rpartition(_OF)
    task = "" if is_common(item) else task or _NO_TASK
    if item.kind == "prose":
        return split(task, item.text)
    return [Note(task, " ".join((f"{label}: {item.text}" if label else item.text).split()))]
