"""Summarises a whole session, for a new one that starts from it."""

from dataclasses import replace

from shared_core.engine.compaction.plan import limits_of
from shared_core.engine.log_reader import LogReader
from shared_core.engine.mode import Summary
from shared_core.engine.view import View


def whole_summary(log: LogReader, view: View) -> Summary:
    """Summarise all of `view`, recent steps included. Pinned steps are skipped: they are copied whole."""
    settings = log.settings
    if not (settings.policy.summarizes or settings.rules):
        return Summary()
    limits = limits_of(view, log.frame(view), settings)
    recent = [entry.message for step in view.steps if not step.pinned for entry in step.entries]
    summary = log.mode.summarise(log, view, recent, limits)
    items = log.mode.for_new_session(log, view, summary.items)
    # Their numbers would name other messages in the new session.
    return summary._replace(items=tuple(replace(item, first=0, last=0) for item in items))
