"""Make a stored session equal to a host's list, cheaply enough to do so at every turn."""

from collections.abc import Sequence

from shared_core.engine.edits.forget_descendants import replace_all
from shared_core.engine.edits.reconcile import unchanged
from shared_core.engine.log import Log
from shared_core.messages import Message
from shared_core.stores.scrub_scope import without_scrub


def follow_list(log: Log, messages: Sequence[Message]) -> None:
    """Replace the log with `messages`. Unchanged ones keep their times, so they are not written again."""
    stored = [entry.message for entry in log.store.read(log.key)]
    placed = [old if unchanged(old, new) else new for old, new in zip(stored, messages, strict=False)]
    with without_scrub():
        replace_all(log, [*placed, *messages[len(placed) :]])
