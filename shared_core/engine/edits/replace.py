"""Making a list of messages the history, while keeping what has not changed."""

from collections.abc import Sequence

from shared_core.engine.edits.pin import restore_pins
from shared_core.engine.log import Log
from shared_core.engine.view import view_of
from shared_core.messages import Message
from shared_core.records import Checkpoint, Entry, Head
from shared_core.stores.base import serving


def replace_history(log: Log, messages: Sequence[Message]) -> None:
    store, key, settings = log.store, log.key, log.settings
    while True:
        head = store.head(key)
        old = store.read(key, 1, head.seq) if messages else []
        same = common_prefix([entry.message for entry in old], messages)
        if same == len(messages) == head.messages:
            return
        entries = log.entries_for(messages[same:])
        if entries:
            log.admit(view_of(Head(), None, old[:same], settings), entries)
        checkpoint = valid_checkpoint(log, head, old[:same])
        after, number = old[same - 1].seq if same else 0, checkpoint.number if checkpoint else 0
        if store.replace(key, head, after=after, checkpoint=number, entries=entries):
            if number < head.checkpoint:
                restore_pins(log, [entry.seq for entry in old[:same] if entry.message.pinned])
            return


def valid_checkpoint(log: Log, head: Head, prefix: Sequence[Entry]) -> Checkpoint | None:
    """The newest checkpoint that still serves once only `prefix` is left of the log."""
    return log.store.checkpoint(log.key, serving(log.store, log.key, head, prefix))


def common_prefix(stored: Sequence[Message], given: Sequence[Message]) -> int:
    for position, (old, new) in enumerate(zip(stored, given, strict=False)):
        if old is not new and not _unchanged(old, new):
            return position
    return min(len(stored), len(given))


def _unchanged(old: Message, new: Message) -> bool:
    # A message that went through another framework comes back with that one's native fields, and no time.
    return (
        old.content == new.content
        and (old.role, old.tool_calls, old.tool_call_id, old.name)
        == (new.role, new.tool_calls, new.tool_call_id, new.name)
        and (old.id, old.pinned, old.metadata, old.extra) == (new.id, new.pinned, new.metadata, new.extra)
        and new.created_at in (None, old.created_at)
        and (old.native == new.native or bool(old.native and old.native.keys().isdisjoint(new.native)))
    )
