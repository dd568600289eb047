"""Deletes messages, and the checkpoints whose summaries may include them."""

from collections.abc import Collection, Sequence

from shared_core.engine.compaction.commit import settle
from shared_core.engine.edits.pin import restore_pins
from shared_core.engine.edits.unread import last_unread, made_since
from shared_core.engine.log import Log
from shared_core.records import Entry, Head


def forget(log: Log, seqs: Collection[int]) -> int:
    """Delete those of `seqs` that exist, and return how many did."""
    store, key = log.store, log.key
    while True:
        head = store.head(key)
        found = store.fetch(key, seqs)
        if not found:
            return 0
        clean = _last_clean(log, head, found)
        if store.remove(key, head, [entry.seq for entry in found], checkpoint=clean):
            break
    if clean < head.checkpoint:
        restore_pins(log, head.pins)
        _rebuild(log)
    return len(found)


def _last_clean(log: Log, head: Head, gone: Sequence[Entry]) -> int:
    """The number of the last checkpoint that neither read `gone` nor gave them over half of its room."""
    first = gone[0].seq
    clean = last_unread(log.store, log.key, head, first)
    for checkpoint in made_since(log.store, log.key, clean, first):
        room = checkpoint.state.get("room", log.settings.budget)
        if sum(entry.tokens for entry in gone if entry.seq <= checkpoint.at) > room // 2:
            clean = checkpoint.number - 1
    return clean


def _rebuild(log: Log) -> None:
    # With the built-in summarizer: deleting a message must not send the others to a model again.
    view = log.view()
    settle(log, view, log.frame(view), use_model=False)
