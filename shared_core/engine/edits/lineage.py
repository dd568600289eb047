"""Records which session was started from which.

The new session's first checkpoint says where it came from. The old one names the new in an event, because
events outlast forgetting, and because no store can search checkpoints.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from shared_core.messages import Message
from shared_core.records import Checkpoint, SessionKey
from shared_core.stores.base import Store

CONTINUED_IN = "continued_in"
_CARRIED = "carried"


class Origin(NamedTuple):
    session_id: str
    upto: int
    """The old session's newest message that the summary has read."""
    copies: list[list[Any]]
    """For each message that was copied, in order: its old number, and its `stamp`."""

    def on(self, checkpoint: Checkpoint) -> Checkpoint:
        return replace(checkpoint, state={**checkpoint.state, _CARRIED: self._asdict()})


def stamp(message: Message) -> str:
    """A message's role and time, which tell a copy from a later message with the same number."""
    return f"{message.role} {message.created_at and message.created_at.isoformat()}"


def origin_of(store: Store, key: SessionKey) -> tuple[Origin, Checkpoint] | None:
    first = store.checkpoint(key, 1)
    carried = first.state.get(_CARRIED) if first else None
    if first is None or not isinstance(carried, Mapping) or carried.keys() != set(Origin._fields):
        return None
    return Origin(**carried), first


def heirs_of(store: Store, key: SessionKey) -> Iterator[SessionKey]:
    """The sessions that were started from this one and still have the checkpoint that they inherited."""
    for name in dict.fromkeys(event.details.get(CONTINUED_IN) for event in store.events(key)):
        if isinstance(name, str):
            heir = key._replace(session_id=name)
            if (found := origin_of(store, heir)) and found[0].session_id == key.session_id:
                yield heir
