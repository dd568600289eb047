"""Drops the newest turns. It reads and writes only the end of the log."""

from collections.abc import Iterator

from shared_core.engine.edits.forget_descendants import Loss, follow
from shared_core.engine.edits.pin import restore_pins
from shared_core.engine.edits.reconcile import checkpoint_for
from shared_core.engine.edits.sub_sessions import may_have_passed_on
from shared_core.engine.log import Log
from shared_core.messages import Message
from shared_core.records import Entry, Head
from shared_core.stores.scrub_scope import without_scrub

_PAGE = 32


def rewind(log: Log, turns: int) -> list[Message]:
    """Delete the last `turns` user messages and all that follows them. Returns what was deleted."""
    store, key = log.store, log.key
    with without_scrub():
        while True:
            head = store.head(key)
            tail = _tail(log, head, turns + 1)
            starts = [n for n, entry in enumerate(tail) if entry.message.role == "user"]
            if not turns or not starts:
                return []
            cut = starts[-turns:][0]
            after = tail[cut - 1].seq if cut else 0
            number = checkpoint_for(store, key, head, tail[:cut])
            if store.replace(key, head, after=after, checkpoint=number, entries=[]):
                break
        if number < head.checkpoint:
            restore_pins(log, [seq for seq in head.pins if seq <= after])
        follow(log, Loss(after=after, passed_on=may_have_passed_on(tail[cut:], ())))
    return [entry.message for entry in tail[cut:]]


def _tail(log: Log, head: Head, turns: int) -> list[Entry]:
    """The last `turns` turns, or the whole log if it has fewer."""
    found = []
    for entry in _backwards(log, head):
        found.append(entry)
        turns -= entry.message.role == "user"
        if not turns:
            break
    return found[::-1]


def _backwards(log: Log, head: Head) -> Iterator[Entry]:
    for stop in range(head.seq, 0, -_PAGE):
        yield from reversed(log.store.read(log.key, max(1, stop - _PAGE + 1), stop))
