"""Decides whether a compaction is due, and works out its checkpoint without storing it."""

from typing import Any

from shared_core.engine.budget import Frame, Limits
from shared_core.engine.compaction.checkpoints import checkpointed, evicted_from
from shared_core.engine.compaction.duplicates import collapsed
from shared_core.engine.compaction.expiry import unexpired
from shared_core.engine.compaction.plan import limits_of, plan
from shared_core.engine.compaction.rebuild import rebuilt, suits
from shared_core.engine.compaction.summary import newest_shown
from shared_core.engine.compaction.thinking import opening_results
from shared_core.engine.compaction.turns import at_turn, turns_in
from shared_core.engine.log_reader import LogReader
from shared_core.engine.mode import Summary
from shared_core.engine.tool_results import cleared
from shared_core.engine.view import View, edited
from shared_core.strategies.steps import size_of


def cause_of(log: LogReader, view: View, frame: Frame) -> str | None:
    """Why a compaction is due, if one is."""
    settings = log.settings
    if view.checkpoint and not suits(view.checkpoint, settings):
        return "options"
    if (due := settings.counts.due) and size_of(step for step in view.steps if not step.pinned) >= due:
        return "messages"
    if (due := settings.counts.turns_due) and turns_in(view.steps) >= due:
        return "turns"
    if log.mode.is_full(log, view, frame):
        return "tokens"
    return "expiry" if settings.rules and unexpired(log, view) is not view else None


def proposal(log: LogReader, view: View, frame: Frame, *, manual: bool) -> View | None:
    """The view of the checkpoint that is due, if one is. Nothing is stored."""
    cause = cause_of(log, view, frame)
    if cause == "options" and view.checkpoint:
        return rebuilt(log, view, view.checkpoint, frame)
    cause = "manual" if manual else cause
    return _compacted(log, view, frame, cause) if cause else None


def _compacted(log: LogReader, view: View, frame: Frame, cause: str) -> View | None:
    settings = log.settings
    kept = fresh = unexpired(log, view, early=True)
    limits, edits = limits_of(fresh, frame, settings), cleared(fresh.steps, settings)
    edits = [*opening_results(fresh, frame.room, settings), *edits]
    gain = limits.gain
    details: dict[str, Any] = {}
    if edits:
        kept = edited(kept, edits, settings)
    if cause != "expiry":
        if settings.policy.collapses and (short := collapsed(kept, settings)) is not kept:
            kept = short
            if cause == "tokens" and not edits and kept.tokens <= limits.trigger - gain:
                return _collapse_only(log, view, kept, limits, frame)
        policy, details = settings.policy.adapted(kept.steps, limits.summary)
        if policy is not settings.policy:
            log = log.under(policy=policy)
            settings, limits = log.settings, limits_of(fresh, frame, log.settings)
        if cause == "manual":
            limits = limits._replace(target=min(limits.target, int(view.step_tokens * policy.target)))
        if settings.counts.turns:
            limits, details["topic_shift"] = at_turn(limits, kept, settings)
        kept = plan(kept, limits, settings)
    evicted = evicted_from(view, kept)
    meagre = cause == "tokens" and view.tokens <= limits.room and view.tokens - kept.tokens < gain
    if fresh is view and (meagre or not (evicted or edits or kept.edits != view.edits)):
        return None
    seqs = {entry.seq for entry in edits}
    cut = [m for step in kept.steps if any(e.seq in seqs for e in step.entries) for m in step.messages]
    summary = log.mode.summarise(
        log, fresh, evicted if fresh is view else evicted_from(fresh, kept), limits, cut
    )
    if cause == "expiry":
        summary = summary._replace(shown=max(summary.shown, view.state.get("summary_tokens", 0)))
    upto = max(evicted[-1].seq or 0 if evicted else 0, view.checkpoint.upto if view.checkpoint else 0)
    # The summary has also read these, though they stay in the prompt.
    upto = max(upto, newest_shown(log, fresh) if evicted else 0, *(message.seq or 0 for message in cut))
    return checkpointed(log, view, kept, summary, limits, frame, cause, upto, details)


def _collapse_only(log: LogReader, view: View, kept: View, limits: Limits, frame: Frame) -> View:
    """A checkpoint that leaves the summary as it is. Only what has expired is gone from `kept`."""
    state = view.state
    summary = Summary(
        kept.items, state.get("summary_tokens", 0), state.get("summary_cap", 0), tuple(state.get("owed", ()))
    )
    expired = [message.seq or 0 for message in evicted_from(view, kept)]
    upto = max([view.checkpoint.upto if view.checkpoint else 0, *expired])
    return checkpointed(log, view, kept, summary, limits, frame, "micro", upto)
