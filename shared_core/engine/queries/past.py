"""Rebuilds the view as it stood at an earlier time."""

from shared_core.engine.log_reader import LogReader
from shared_core.engine.view import View
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.records import Checkpoint, Compaction, Head


def before_compaction(log: LogReader, compaction: Compaction | int) -> View:
    """The view just before `compaction` ran."""
    head = log.store.head(log.key)
    number = (
        compaction.number if isinstance(compaction, Compaction) else whole_number("compaction", compaction)
    )
    checkpoint = log.store.checkpoint(log.key, number)
    if checkpoint is None or (isinstance(compaction, Compaction) and checkpoint.event != compaction):
        raise InvalidOptionError(
            f"Compaction {number} is not among the session's {head.checkpoint}. "
            "Clearing, replacing or forgetting messages removes the compactions that covered them."
        )
    parent = log.store.checkpoint(log.key, number - 1)
    return log.view_at(head._replace(seq=checkpoint.at, checkpoint=number - 1), parent)


def at_message(log: LogReader, seq: int) -> View:
    """The view once message `seq` was stored, before any compaction that it caused."""
    head = log.store.head(log.key)
    if whole_number("message", seq) > head.seq:
        raise InvalidOptionError(f"There is no message {seq}: the newest is {head.seq}.")
    checkpoint = newest_before(log, head, seq)
    return log.view_at(head._replace(seq=seq, checkpoint=checkpoint.number if checkpoint else 0), checkpoint)


def newest_before(log: LogReader, head: Head, seq: int) -> Checkpoint | None:
    """The newest checkpoint that was made before message `seq` was stored."""
    found, low, high = None, 1, head.checkpoint
    while low <= high:
        middle = (low + high) // 2
        checkpoint = log.store.checkpoint(log.key, middle)
        if checkpoint and checkpoint.at < seq:
            found, low = checkpoint, middle + 1
        else:
            high = middle - 1
    return found
