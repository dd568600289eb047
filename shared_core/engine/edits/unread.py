"""Finds the checkpoints that may stay when a message is deleted."""

from bisect import bisect_left
from collections.abc import Iterator

from shared_core.records import Checkpoint, Head, SessionKey
from shared_core.stores.base import StoreReader


def last_unread(store: StoreReader, key: SessionKey, head: Head, seq: int) -> int:
    """The number of the last checkpoint before the first one that covers message `seq`, or 0.

    A later checkpoint may cover less, as after a change of options, but it depends on those before it.
    """

    def since(number: int) -> bool:
        checkpoint = store.checkpoint(key, number)
        return checkpoint is None or checkpoint.at >= seq

    number = bisect_left(range(1, head.checkpoint + 1), True, key=since)
    while number < head.checkpoint and (later := store.checkpoint(key, number + 1)) and later.upto < seq:
        number += 1
    return number


def made_since(store: StoreReader, key: SessionKey, newest: int, seq: int) -> Iterator[Checkpoint]:
    """The checkpoints that were made while message `seq` was in the log, from number `newest` backwards."""
    for number in range(newest, 0, -1):
        checkpoint = store.checkpoint(key, number)
        if checkpoint is None or checkpoint.at < seq:
            return
        yield checkpoint
