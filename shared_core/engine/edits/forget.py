"""Deletes messages, and the checkpoints that have read them."""

from collections.abc import Collection

from shared_core.engine.compaction.commit import settle
from shared_core.engine.edits.pin import restore_pins
from shared_core.engine.log import Log
from shared_core.engine.queries.past import newest_before
from shared_core.records import Head


def forget(log: Log, seqs: Collection[int]) -> int:
    """Delete those of `seqs` that exist, and return how many did."""
    store, key = log.store, log.key
    while True:
        head = store.head(key)
        found = [entry.seq for entry in store.fetch(key, seqs)]
        if not found:
            return 0
        clean = _last_clean(log, head, found[0])
        if store.remove(key, head, found, checkpoint=clean):
            break
    if clean < head.checkpoint:
        restore_pins(log, head.pins)
        _rebuild(log)
    log.view()  # The cached one holds the text.
    return len(found)


def _last_clean(log: Log, head: Head, seq: int) -> int:
    """The number of the last checkpoint before any that has read message `seq`."""
    before = newest_before(log, head, seq)
    number = before.number if before else 0
    while (following := log.store.checkpoint(log.key, number + 1)) and following.upto < seq:
        number += 1
    return number


def _rebuild(log: Log) -> None:
    # With the built-in summarizer: deleting a message must not send the others to a model again.
    view = log.view()
    settle(log, view, log.frame(view), use_model=False)
