"""Makes the checkpoint that records a compaction's outcome."""

from collections.abc import Mapping
from typing import Any

from shared_core.engine.budget import Frame, Limits
from shared_core.engine.compaction.duplicates import original_of
from shared_core.engine.log_reader import LogReader
from shared_core.engine.mode import Summary
from shared_core.engine.view import View, summarised, view_of
from shared_core.frozen import EMPTY
from shared_core.messages import Message
from shared_core.records import Checkpoint, Compaction


def evicted_from(view: View, kept: View) -> list[Message]:
    here = {id(entry) for entry in kept.entries}
    gone = [entry.message for entry in view.entries if id(entry) not in here]
    return sorted(gone, key=lambda message: message.seq or view.head.seq + 1)


def checkpointed(
    log: LogReader,
    before: View,
    kept: View,
    summary: Summary,
    limits: Limits,
    frame: Frame,
    cause: str,
    upto: int,
    details: Mapping[str, Any] = EMPTY,
) -> View:
    """Make the checkpoint that turns `before` into `kept` plus `summary`, and return its view.

    Nothing is stored.
    """
    settings, number = log.settings, before.head.checkpoint + 1
    after = summarised(kept, summary.items, summary.shown, settings.counter)
    entries = sorted(kept.entries, key=lambda entry: entry.seq)
    edits = [kept.edits[entry.seq] for entry in entries if entry.seq in kept.edits]
    # A copy quotes its original, so forgetting that must undo the checkpoint.
    upto = max([upto, *(entry.seq for entry in edits), *map(original_of, edits)])
    copies = sum(original_of(entry) > 0 for entry in edits)
    event = Compaction(
        number=number,
        time=log.now(),
        cause=cause,
        strategy=type(settings.strategy).__name__,
        messages_before=before.stored,
        messages_after=after.stored,
        tokens_before=before.tokens + frame.request + before.systems.fixed,
        tokens_after=after.tokens + frame.request + after.systems.fixed,
        details={"upto": upto, **({"collapsed": copies} if copies else {}), **details},
    )
    state: dict[str, Any] = {
        "budget": settings.budget,
        "room": limits.room,
        "overflowed": before.overflowed or cause not in ("expiry", "micro"),
        "rules": settings.rules.fingerprint if settings.rules else "",
        "lead": max((entry.seq for entry in kept.systems.leading), default=0),
        "summarised": settings.policy.summarizes,
        "summary_cap": summary.cap,
        "summary_tokens": summary.shown,
        "recall_tokens": limits.recall,
        "tool_seq": kept.tool_seq,
        "owed": list(summary.owed),
        **log.mode.checkpoint_state(log, before, upto, after.items),
    }
    checkpoint = Checkpoint(
        number=number,
        at=before.head.seq,
        upto=upto,
        survivors=tuple(entry.seq for entry in entries if entry.seq <= upto),
        edits=tuple(edits),
        summary=after.items,
        fingerprint=settings.fingerprint,
        event=event,
        state=state,
    )
    head = before.head._replace(checkpoint=number)
    if all(step.role != "tool" for step in kept.steps):
        return after._replace(head=head, checkpoint=checkpoint, edits={entry.seq: entry for entry in edits})
    # With the steps between them gone, a stray result may meet a call of its id, as in any other process.
    return view_of(head, checkpoint, entries, settings)
