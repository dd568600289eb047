"""The summary that stands for a whole session."""

from dataclasses import replace

from shared_core.engine.compaction.plan import limits_of
from shared_core.engine.compaction.summary import Summary, summarise
from shared_core.engine.log import Log
from shared_core.engine.modes.task.latest_summary import for_heir
from shared_core.engine.view import View


def whole_summary(log: Log, view: View) -> Summary:
    """`view`'s summary, brought up to its last turn. Pinned steps are left out, for they are copied."""
    settings = log.settings
    if not (settings.policy.summarizes or settings.rules):
        return Summary()
    limits = limits_of(view, log.frame(view), settings)
    recent = [entry.message for step in view.steps if not step.pinned for entry in step.entries]
    summary = summarise(log, view, recent, limits)
    items = for_heir(log, view, summary.items) if settings.policy.by_task else summary.items
    # Their numbers would name other messages in the new session.
    return summary._replace(items=tuple(replace(item, first=0, last=0) for item in items))
