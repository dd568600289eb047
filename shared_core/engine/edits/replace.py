"""Replaces a session's history with a list of messages, keeping the start that has not changed."""

from collections.abc import Sequence

from shared_core.engine.edits.pin import restore_pins
from shared_core.engine.edits.reconcile import Difference, reconcile, surviving_checkpoint, unchanged
from shared_core.engine.log import Log
from shared_core.engine.view import view_of
from shared_core.messages import Message
from shared_core.records import Head


def replace_history(log: Log, messages: Sequence[Message]) -> Difference:
    store, key, settings = log.store, log.key, log.settings
    while True:
        head = store.head(key)
        old = store.read(key, 1, head.seq) if messages else []
        kept, _, new, after = difference = reconcile(old, messages, unchanged)
        if not new and len(kept) == head.messages:
            return difference
        entries = log.entries_for(new)
        if entries:
            log.admit(view_of(Head(), None, kept, settings), entries)
        number = surviving_checkpoint(store, key, head, kept)
        if store.replace(key, head, after=after, checkpoint=number, entries=entries):
            if number < head.checkpoint:
                restore_pins(log, [entry.seq for entry in kept if entry.message.pinned])
            return difference
