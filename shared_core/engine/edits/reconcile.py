"""Compare a log with a list of messages: what they share, what is new, and which checkpoint survives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from shared_core.engine.edits.unread import last_unread
from shared_core.messages import Message
from shared_core.records import Entry, Head, SessionKey
from shared_core.stores.base import Store

Equality = Callable[[Message, Message], bool]
"""Whether a stored message (first) and a given one (second) count as the same."""


class Difference(NamedTuple):
    kept: Sequence[Entry]
    """The start of the log that the list has too."""
    dropped: Sequence[Entry]
    """The rest of the log."""
    new: Sequence[Message]
    """The rest of the list."""
    after: int
    """The number of the last message kept, or 0."""


def reconcile(stored: Sequence[Entry], given: Sequence[Message], equal: Equality) -> Difference:
    length = common_prefix([entry.message for entry in stored], given, equal)
    return Difference(
        stored[:length], stored[length:], given[length:], stored[length - 1].seq if length else 0
    )


def common_prefix(stored: Sequence[Message], given: Sequence[Message], equal: Equality) -> int:
    for position, (old, new) in enumerate(zip(stored, given, strict=False)):
        if old is not new and not equal(old, new):
            return position
    return min(len(stored), len(given))


def surviving_checkpoint(store: Store, key: SessionKey, head: Head, kept: Sequence[Entry]) -> int:
    """The number of the newest checkpoint that is still valid once only `kept` is left of the log, or 0."""
    return checkpoint_for(store, key, head, kept) if kept else 0


def checkpoint_for(store: Store, key: SessionKey, head: Head, kept: Sequence[Entry]) -> int:
    """Like `surviving_checkpoint`, but `kept` need only be the last turn that is left.

    A summary inherited from another session survives even if no message is left.
    """
    end = kept[-1].seq if kept else 0
    user = next((entry.seq for entry in reversed(kept) if entry.message.role == "user"), 0)
    for number in range(last_unread(store, key, head, end + 1), 0, -1):
        point = store.checkpoint(key, number)
        if point and (
            point.at <= end or (point.upto < end and (user > point.upto or user in point.survivors))
        ):
            return number
    return 0


def unchanged(old: Message, new: Message) -> bool:
    """The strict equality: every field that the caller could have edited is the same."""
    # A message that went through another framework comes back with that one's native fields, and no time.
    return (
        old.content == new.content
        and (old.role, old.tool_calls, old.tool_call_id, old.name)
        == (new.role, new.tool_calls, new.tool_call_id, new.name)
        and (old.id, old.pinned, old.metadata, old.extra) == (new.id, new.pinned, new.metadata, new.extra)
        and new.created_at in (None, old.created_at)
        and (old.native == new.native or bool(old.native and old.native.keys().isdisjoint(new.native)))
    )
