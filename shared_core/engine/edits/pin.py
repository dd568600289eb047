"""Pins and unpins a stored message."""

from collections.abc import Iterable
from dataclasses import replace

from shared_core.engine.log import Log
from shared_core.engine.view import View
from shared_core.errors import InvalidOptionError
from shared_core.messages import SYSTEM_ROLES, evolve
from shared_core.records import Checkpoint, Entry
from shared_core.strategies.steps import runs_of

_REACH = 200
"""How far from a message the rest of its step is looked for."""


def set_pinned(log: Log, seq: int, pinned: bool) -> None:
    while True:
        view = log.view()
        found = log.store.fetch(log.key, [seq])
        if not found:
            raise InvalidOptionError(f"There is no message {seq} in this session.")
        entry = found[0]
        if entry.message.pinned == pinned:
            return
        if pinned:
            log.admit(view, [entry._replace(message=evolve(entry.message, pinned=True))])
            if view.checkpoint and not _is_whole_in(view, seq):
                _bring_back(log, view, view.checkpoint, entry)
                continue
        if log.store.set_pinned(log.key, view.head, seq, pinned):
            return


def restore_pins(log: Log, seqs: Iterable[int]) -> None:
    """Bring back the pinned messages among `seqs` that a rollback to an older checkpoint evicted."""
    for entry in log.store.fetch(log.key, list(seqs)):
        view = log.view()
        if entry.message.pinned and view.checkpoint and not _is_whole_in(view, entry.seq):
            _bring_back(log, view, view.checkpoint, entry)


def _is_whole_in(view: View, seq: int) -> bool:
    return seq not in view.edits and any(entry.seq == seq for entry in view.entries)


def _bring_back(log: Log, view: View, old: Checkpoint, entry: Entry) -> None:
    """Commit a checkpoint that has the step of `entry`, whole, among its survivors."""
    near = log.store.read(log.key, max(1, entry.seq - _REACH), min(entry.seq + _REACH, old.upto))
    runs = ([e.seq for e in run] for run in runs_of(e for e in near if e.message.role not in SYSTEM_ROLES))
    step = next((run for run in runs if entry.seq in run), [entry.seq])
    head = view.head._replace(checkpoint=old.number + 1)
    checkpoint = replace(
        old,
        number=head.checkpoint,
        at=head.seq,
        survivors=tuple(sorted({*old.survivors, *step})),
        edits=tuple(edit for edit in old.edits if edit.seq not in step),
    )
    after = log.view_at(head, checkpoint)
    event = replace(
        old.event,
        number=head.checkpoint,
        time=log.now(),
        cause="pin",
        messages_before=view.stored,
        messages_after=after.stored,
        tokens_before=view.tokens + view.systems.fixed,
        tokens_after=after.tokens + after.systems.fixed,
        details={"upto": old.upto},
    )
    checkpoint = replace(checkpoint, event=event)
    log.commit(checkpoint, after._replace(checkpoint=checkpoint))
