"""Reuse the work of recent `MirrorStore`s, so that one made for each request does not summarise again.

Two users' histories may have one name, so the stores share no storage. Each keeps the messages that it
read itself, and copies only counts, times, pins and checkpoints, for a start that is the same word for word.
"""

from collections.abc import Sequence
from operator import attrgetter

from shared_core.engine.edits.reconcile import reconcile, surviving_checkpoint
from shared_core.hosts.external.matches import same
from shared_core.messages import Message, evolve
from shared_core.records import Checkpoint, Entry, SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.stores.base import Contents, Store

RECENT_SESSIONS = 256

_sent = attrgetter("role", "content", "tool_calls", "tool_call_id", "name", "extra", "reasoning_tokens")
sessions = BoundedCache[tuple[Store, SessionKey], None](RECENT_SESSIONS, reset_at_fork=True)


def seed(store: Store, key: SessionKey, read: Sequence[Message]) -> None:
    """Start the session in `store` from the recent one that has most in common with `read`."""
    donors = [donor for donor, name in sessions.newest_first() if name == key]
    logs = [(donor, donor.head(key), donor.read(key)) for donor in donors]
    prefixes = [reconcile(log, read, lambda a, b: _sent(a) == _sent(b)).kept for _, _, log in logs]
    if not any(prefixes):
        return
    prefix, (donor, head, log) = max(zip(prefixes, logs, strict=True), key=lambda pair: len(pair[0]))
    continued = not reconcile(log, read, same).dropped
    entries = {old.seq: _adopted(old, message) for old, message in zip(prefix, read, strict=False)}
    points: list[Checkpoint] = []
    for number in range(1, surviving_checkpoint(donor, key, head, prefix) + 1):
        point = donor.checkpoint(key, number)
        if point is None or not all(_fits(edit, entries.get(edit.seq), log) for edit in point.edits):
            break
        points.append(point)
    if donor.head(key).epoch != head.epoch or not (continued or points):
        return
    events = [point.event for point in points]
    store.restore(key, Contents(prefix[-1].seq, list(entries.values()), points, events))
    if continued:
        sessions.pop((donor, key))


def _adopted(old: Entry, message: Message) -> Entry:
    time, pinned = message.created_at or old.message.created_at, message.pinned or old.message.pinned
    return Entry(evolve(message, seq=old.seq, created_at=time, pinned=pinned), old.tokens, old.counter)


def _fits(edit: Entry, ours: Entry | None, log: Sequence[Entry]) -> bool:
    """Whether a shortened copy is safe to reuse: its original has our native fields and metadata."""
    theirs = next((entry.message for entry in log if entry.seq == edit.seq), None)
    if ours is None or theirs is None:
        return False
    return (theirs.native, theirs.metadata) == (ours.message.native, ours.message.metadata)
