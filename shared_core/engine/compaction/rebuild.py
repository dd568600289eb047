"""Replaces a checkpoint that was made under other options."""

from dataclasses import replace

from shared_core.engine.budget import Frame
from shared_core.engine.compaction.checkpoints import checkpointed, evicted_from
from shared_core.engine.compaction.expiry import unexpired
from shared_core.engine.compaction.plan import limits_of, plan
from shared_core.engine.compaction.summary import newest_shown
from shared_core.engine.log_reader import LogReader
from shared_core.engine.mode import Summary
from shared_core.engine.view import View, view_of
from shared_core.options.settings import Settings
from shared_core.records import Checkpoint, SummaryItem
from shared_core.strategies.steps import size_of

_GROWTH = 1.25
"""A checkpoint that was made for a budget this much smaller leaves too much room unused."""


def suits(checkpoint: Checkpoint, settings: Settings) -> bool:
    roomy = settings.budget > checkpoint.state.get("budget", 0) * _GROWTH and checkpoint.upto > 0
    return checkpoint.fingerprint == settings.fingerprint and not roomy


def rebuilt(log: LogReader, view: View, old: Checkpoint, frame: Frame) -> View:
    """Compact again under the current options, and return the view of the new, unstored checkpoint.

    Older messages are read only as far back as the prompt can show, unless the summary must be made anew.
    """
    settings = log.settings
    new_rules = old.state.get("rules", "") != (settings.rules.fingerprint if settings.rules else "")
    unsummarised = settings.policy.summarizes and not old.state.get("summarised")
    afresh = new_rules or unsummarised or not log.mode.can_extend(old)
    older = log.store.read(log.key, 1, old.upto) if new_rules else log.before(old.upto, frame.room)
    start = older[0].seq if older else old.upto + 1
    entries = sorted({e.seq: e for e in (*older, *view.entries)}.values(), key=lambda entry: entry.seq)
    bare = replace(old, upto=0, survivors=(), edits=(), summary=(), state={**old.state, "overflowed": True})
    wide = view_of(view.head, bare, entries, settings)
    limits, due = limits_of(wide, frame, settings), settings.counts.due
    kept = unexpired(log, wide, early=True)
    if wide.omits or kept.tokens > limits.trigger or (due and size_of(kept.steps) >= due):
        kept = plan(kept, limits, settings)
    evicted = evicted_from(wide, kept)
    upto = max(evicted[-1].seq or 0 if evicted else 0, start - 1 if wide.omits else 0)
    carried = _carried(log, settings)
    summary = Summary(carried, limits.summary)
    if kept.omits:
        here = {entry.seq for entry in kept.entries}
        if afresh:
            unread = [entry.message for entry in log.store.read(log.key, 1, upto) if entry.seq not in here]
        else:
            unread = [m for m in evicted if (m.seq or 0) > old.upto or m.seq in old.survivors]
        items = carried if afresh else tuple(item for item in view.items if item.first <= upto)
        summary = log.mode.summarise(log, view._replace(items=items), unread, limits)
        # What the old summary has read may be shown again, but deleting it must still undo this checkpoint.
        upto = max(upto, newest_shown(log, view), old.upto if summary.items else 0)
    return checkpointed(log, view, kept, summary, limits, frame, "options", upto)


def _carried(log: LogReader, settings: Settings) -> tuple[SummaryItem, ...]:
    """What the session was started with. No message of its own could give that again."""
    first = log.store.checkpoint(log.key, 1) if settings.policy.summarizes else None
    return tuple(item for item in first.summary if not item.last) if first else ()
