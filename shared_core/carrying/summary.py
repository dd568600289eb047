"""The summary that stands for a whole session."""

from collections.abc import Sequence
from dataclasses import replace

from shared_core.budget import frame_for
from shared_core.notes import NotesFolder, notes_for
from shared_core.pipeline.log import Log
from shared_core.pipeline.planning import limits_of
from shared_core.pipeline.summarising import Summary, summarise
from shared_core.pipeline.view import View
from shared_core.records import Head, SummaryItem
from shared_core.summarizers.rendering import body


def whole_summary(log: Log, view: View) -> Summary:
    """`view`'s summary, brought up to its last turn. Pinned steps are left out, for they are copied."""
    settings = log.settings
    if not settings.policy.summarizes:
        return Summary()
    limits = limits_of(view, frame_for(settings.budget, settings.counter, view.systems.fixed), settings)
    recent = [entry.message for step in view.steps if not step.pinned for entry in step.entries]
    summary = summarise(log, view, recent, limits)
    # Their numbers would name other messages in the new session.
    return summary._replace(items=tuple(replace(item, first=0, last=0) for item in summary.items))


def notes_of(log: Log) -> NotesFolder | None:
    return notes_for(getattr(log.settings, "notes", None), log.key.user_id)


def publish(log: Log, items: Sequence[SummaryItem], head: Head) -> None:
    """Make `items` the latest summary in the notes, unless something was forgotten since `head`."""
    if notes := notes_of(log):
        notes.write_summary(
            body([item for item in items if not item.expires]),
            session_id=log.key.session_id,
            now=log.now(),
            only_if=lambda: log.store.head(log.key).epoch == head.epoch,
        )
