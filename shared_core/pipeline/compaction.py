"""When a checkpoint is due, and making it."""

from shared_core.budget import Frame
from shared_core.pipeline.checkpoints import checkpointed, evicted_from
from shared_core.pipeline.expiry import unexpired
from shared_core.pipeline.log import Log
from shared_core.pipeline.planning import limits_of, plan
from shared_core.pipeline.rebuilding import rebuilt, suits
from shared_core.pipeline.results import cleared
from shared_core.pipeline.summarising import summarise
from shared_core.pipeline.view import View, edited
from shared_core.records import Compaction
from shared_core.steps import size_of

_ATTEMPTS = 3


def cause_of(log: Log, view: View, frame: Frame) -> str | None:
    """Why a compaction is due, if one is."""
    settings = log.settings
    if view.checkpoint and not suits(view.checkpoint, settings):
        return "options"
    if (due := settings.counts.due) and size_of(step for step in view.steps if not step.pinned) >= due:
        return "messages"
    # No trigger is below this one unless a share is set aside for recall, so most turns need no more.
    passed = settings.policy.recalls or view.tokens > settings.policy.trigger * frame.room
    if passed and view.tokens > limits_of(view, frame, settings).trigger:
        return "tokens"
    return "expiry" if settings.rules and unexpired(log, view) is not view else None


def settle(log: Log, view: View, frame: Frame, *, manual: bool = False) -> tuple[View, Compaction | None]:
    """The view after any compaction that is due, and that compaction."""
    for _ in range(_ATTEMPTS):
        compacted = proposal(log, view, frame, manual=manual)
        if compacted is None or compacted.checkpoint is None:
            break
        if log.commit(compacted.checkpoint, compacted):
            return compacted, compacted.checkpoint.event
        view = log.view()
    return view, None


def proposal(log: Log, view: View, frame: Frame, *, manual: bool) -> View | None:
    """The view of the checkpoint that is due, if one is. Nothing is stored."""
    cause = cause_of(log, view, frame)
    if cause == "options" and view.checkpoint:
        return rebuilt(log, view, view.checkpoint, frame)
    cause = "manual" if manual else cause
    return _compacted(log, view, frame, cause) if cause else None


def _compacted(log: Log, view: View, frame: Frame, cause: str) -> View | None:
    settings = log.settings
    kept = fresh = unexpired(log, view, early=True)
    limits, edits = limits_of(fresh, frame, settings), cleared(fresh.steps, settings)
    if cause == "manual":
        limits = limits._replace(target=min(limits.target, int(view.step_tokens * settings.policy.target)))
    if edits:
        kept = edited(kept, edits, settings)
    if cause != "expiry":
        kept = plan(kept, limits, settings)
    evicted = evicted_from(view, kept)
    meagre = cause == "tokens" and view.tokens <= limits.room and view.tokens - kept.tokens < limits.gain
    if fresh is view and (meagre or not (evicted or edits)):
        return None
    seqs = {entry.seq for entry in edits}
    cut = [entry.message for entry in kept.entries if entry.seq in seqs] if edits else []
    summary = summarise(log, fresh, evicted if fresh is view else evicted_from(fresh, kept), limits, cut)
    if cause == "expiry":
        summary = summary._replace(shown=max(summary.shown, view.state.get("summary_tokens", 0)))
    upto = max(evicted[-1].seq or 0 if evicted else 0, view.checkpoint.upto if view.checkpoint else 0)
    return checkpointed(log, view, kept, summary, limits, frame, cause, upto)
