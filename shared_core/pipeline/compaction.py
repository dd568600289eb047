"""When a checkpoint is due, and making it."""

from collections.abc import Sequence
from typing import Any

from shared_core.budget import Frame, Limits, limits_for
from shared_core.messages import Message
from shared_core.options import Settings
from shared_core.pipeline.log import Log
from shared_core.pipeline.planning import plan
from shared_core.pipeline.results import cleared
from shared_core.pipeline.summarising import Summary, summarise
from shared_core.pipeline.view import View, edited, summarised, view_of
from shared_core.records import Checkpoint, Compaction
from shared_core.steps import size_of

_GROWTH = 1.25
"""A checkpoint that was made for a budget this much smaller leaves too much room unused."""
_ATTEMPTS = 3


def limits_of(view: View, frame: Frame, settings: Settings) -> Limits:
    return limits_for(
        settings.policy, frame.room, compacted=view.omits, tool_work=view.tool_work, in_loop=view.in_loop
    )


def cause_of(view: View, frame: Frame, settings: Settings) -> str | None:
    """Why a compaction is due, if one is."""
    if view.checkpoint and not _suits(view.checkpoint, settings):
        return "options"
    due = settings.policy.counts.due
    if due and size_of(step for step in view.steps if not step.pinned) >= due:
        return "messages"
    trigger = (
        limits_of(view, frame, settings).trigger
        if settings.policy.recalls
        else settings.policy.trigger * frame.room
    )
    return "tokens" if view.tokens > trigger else None


def settle(log: Log, view: View, frame: Frame, *, manual: bool = False) -> tuple[View, Compaction | None]:
    """The view after any compaction that is due, and that compaction."""
    for _ in range(_ATTEMPTS):
        cause = cause_of(view, frame, log.settings)
        if cause == "options" and view.checkpoint:
            compacted: View | None = _rebuilt(log, view, view.checkpoint, frame)
        elif cause or manual:
            compacted = _compacted(log, view, frame, "manual" if manual else cause or "")
        else:
            break
        if compacted is None or compacted.checkpoint is None:
            break
        if log.commit(compacted.checkpoint, compacted):
            return compacted, compacted.checkpoint.event
        view = log.view()
    return view, None


def evicted_from(view: View, kept: View) -> list[Message]:
    here = {id(entry) for entry in kept.entries}
    gone = [entry.message for entry in view.entries if id(entry) not in here]
    return sorted(gone, key=lambda message: message.seq or view.head.seq + 1)


def _compacted(log: Log, view: View, frame: Frame, cause: str) -> View | None:
    settings = log.settings
    limits = limits_of(view, frame, settings)
    if cause == "manual":
        limits = limits._replace(target=min(limits.target, int(view.step_tokens * settings.policy.target)))
    edits = cleared(view.steps, settings)
    kept = plan(edited(view, edits, settings) if edits else view, limits, settings)
    if cause == "tokens" and view.tokens <= limits.room and view.tokens - kept.tokens < limits.gain:
        return None
    evicted = evicted_from(view, kept)
    if not evicted and not edits:
        return None
    summary = Summary(())
    if settings.policy.summarizes:
        seqs = {entry.seq for entry in edits}
        cut = [entry.message for entry in kept.entries if entry.seq in seqs] if edits else []
        summary = summarise(log, view, evicted, limits.summary, cut)
    upto = max(evicted[-1].seq or 0 if evicted else 0, view.checkpoint.upto if view.checkpoint else 0)
    return _checkpointed(log, view, kept, summary, limits, frame, cause, upto)


def _suits(checkpoint: Checkpoint, settings: Settings) -> bool:
    roomy = settings.budget > checkpoint.state.get("budget", 0) * _GROWTH and checkpoint.upto > 0
    return checkpoint.fingerprint == settings.policy.fingerprint and not roomy


def _rebuilt(log: Log, view: View, old: Checkpoint, frame: Frame) -> View:
    """A view for other options. It reads back only as far as they can show."""
    settings = log.settings
    older = log.before(old.upto, frame.room)
    start = older[0].seq if older else old.upto + 1
    entries = sorted({e.seq: e for e in (*older, *view.entries)}.values(), key=lambda entry: entry.seq)
    wide = view_of(view.head, _bare(old), entries, settings)
    limits = limits_of(wide, frame, settings)
    due = settings.policy.counts.due
    whole = not wide.omits and wide.tokens <= limits.trigger and not (due and size_of(wide.steps) >= due)
    kept = wide if whole else plan(wide, limits, settings)
    evicted = evicted_from(wide, kept)
    upto = max(evicted[-1].seq or 0 if evicted else 0, start - 1 if wide.omits else 0)
    summary = Summary(())
    if settings.policy.summarizes and kept.omits:
        unread: Sequence[Message]
        if old.state.get("summarised"):
            unread = [m for m in evicted if (m.seq or 0) > old.upto or m.seq in old.survivors]
        else:
            here = {entry.seq for entry in kept.entries}
            unread = [e.message for e in log.store.read(log.key, 1, upto) if e.seq not in here]
        items = tuple(item for item in view.items if item.first <= upto)
        summary = summarise(log, view._replace(items=items), unread, limits.summary)
    return _checkpointed(log, view, kept, summary, limits, frame, "options", upto)


def _bare(checkpoint: Checkpoint) -> Checkpoint:
    """`checkpoint` with nothing that it decided about the prompt."""
    return Checkpoint(checkpoint.number, checkpoint.at, 0, (), (), (), "", checkpoint.event, checkpoint.state)


def _checkpointed(
    log: Log, before: View, kept: View, summary: Summary, limits: Limits, frame: Frame, cause: str, upto: int
) -> View:
    settings, number = log.settings, before.head.checkpoint + 1
    after = summarised(kept, summary.items, limits.summary, settings.counter)
    fixed = frame.request + before.systems.fixed
    event = Compaction(
        number=number,
        time=log.now(),
        cause=cause,
        strategy=type(settings.strategy).__name__,
        messages_before=before.stored,
        messages_after=after.stored,
        tokens_before=before.tokens + fixed,
        tokens_after=after.tokens + fixed,
    )
    state: dict[str, Any] = {
        "budget": settings.budget,
        "room": limits.room,
        "lead": max((entry.seq for entry in kept.systems.leading), default=0),
        "summarised": settings.policy.summarizes,
        "summary_cap": summary.cap,
        "summary_tokens": limits.summary,
        "recall_tokens": limits.recall,
        "tool_seq": kept.tool_seq,
        "owed": list(summary.owed),
    }
    entries = sorted(kept.entries, key=lambda entry: entry.seq)
    edits = [kept.edits[entry.seq] for entry in entries if entry.seq in kept.edits]
    upto = max([upto, *(entry.seq for entry in edits)])
    checkpoint = Checkpoint(
        number=number,
        at=before.head.seq,
        upto=upto,
        survivors=tuple(entry.seq for entry in entries if entry.seq <= upto),
        edits=tuple(edits),
        summary=after.items,
        fingerprint=settings.policy.fingerprint,
        event=event,
        state=state,
    )
    head = before.head._replace(checkpoint=number)
    if all(step.role != "tool" for step in kept.steps):
        return after._replace(head=head, checkpoint=checkpoint, edits={entry.seq: entry for entry in edits})
    # With the steps between them gone, a stray result may meet a call of its id, as in any other process.
    return view_of(head, checkpoint, entries, settings)
