"""Starts a new session with another's summary, system prompt and pins."""

import secrets
from dataclasses import replace
from typing import Any

from shared_core.engine.compaction.expiry import unexpired
from shared_core.engine.edits.lineage import CONTINUED_IN, Origin, stamp
from shared_core.engine.edits.session_summary import whole_summary
from shared_core.engine.log import Log
from shared_core.engine.mode import Summary
from shared_core.engine.view import View, view_of
from shared_core.errors import InvalidOptionError
from shared_core.options.settings import session_key
from shared_core.records import Checkpoint, Compaction, Head, SessionKey
from shared_core.runtime.replay import repeatable
from shared_core.stores.base import Contents, numbered


def start(log: Log, session_id: str | None) -> str:
    """Create a session from `log`'s summary, system prompt and pins, atomically. Returns its id."""
    store = log.store
    name = f"{log.now():%Y%m%d}-{secrets.token_hex(6)}" if session_id is None else session_id
    key = session_key(name, log.key.user_id)
    while True:
        if store.head(key).epoch or key == log.key:
            raise _taken(key)
        view = unexpired(log, log.first_view())
        if not view.head.epoch:
            return name
        summary = repeatable(whole_summary)(log, view)
        # The link comes first, so that no crash leaves carried text where forgetting cannot find it.
        if not _link(log, key, view.head.epoch):
            continue
        if not store.restore(key, _contents(log, view, summary)):
            raise _taken(key)
        if store.head(log.key).epoch == view.head.epoch:
            break
        store.drop(key)  # Something was forgotten meanwhile.
    log.write_notes(view)
    return name


def _link(log: Log, heir: SessionKey, epoch: int) -> bool:
    """Record `heir` with a checkpoint that changes nothing. False if the session was rewritten."""
    while (view := log.view()).head.epoch == epoch:
        number = view.head.checkpoint + 1
        event = _event(log, number, "new_session", view, view, {CONTINUED_IN: heir.session_id})
        same = view.checkpoint or _checkpoint(log, Summary(), event)
        if log.store.commit(log.key, replace(same, number=number, at=view.head.seq, event=event), epoch):
            return True
    return False


def _contents(log: Log, view: View, summary: Summary) -> Contents:
    leading, later = view.systems.leading, view.systems.later
    copied = [*leading, *later, *(entry for step in view.steps if step.pinned for entry in step.entries)]
    head, entries = numbered(Head(), copied)
    first = _checkpoint(log, summary, _event(log, 1, "carried", view, view, {}))
    if later:
        first = replace(first, state={**first.state, "lead": len(leading)})
    after = view_of(head, first, entries, log.settings)
    event = _event(log, 1, "carried", view, after, {"continued_from": log.key.session_id})
    origin = Origin(log.key.session_id, view.head.seq, [[e.seq, stamp(e.message)] for e in copied])
    return Contents(head.seq, entries, [origin.on(replace(first, event=event))], [event])


def _checkpoint(log: Log, summary: Summary, event: Compaction) -> Checkpoint:
    """Build a checkpoint covering no messages, so deleting messages keeps it."""
    settings = log.settings
    state = {
        "budget": settings.budget,
        "overflowed": False,
        "rules": settings.rules.fingerprint if settings.rules else "",
        "summarised": settings.policy.summarizes,
        "summary_cap": summary.cap,
        "summary_tokens": summary.shown,
    }
    return Checkpoint(1, 0, 0, (), (), summary.items, settings.fingerprint, event, state)


def _event(
    log: Log, number: int, cause: str, before: View, after: View, details: dict[str, Any]
) -> Compaction:
    tokens = (before.tokens + before.systems.fixed, after.tokens + after.systems.fixed)
    strategy = type(log.settings.strategy).__name__
    return Compaction(
        number, log.now(), cause, strategy, before.stored, after.stored, tokens[0], tokens[1], details
    )


def _taken(key: SessionKey) -> InvalidOptionError:
    return InvalidOptionError(
        f"The store has a session {key.session_id!r:.60} already. Give another session_id, or open that "
        "one with for_session(). A memory over one chat history cannot hold a second session."
    )
