"""Reuse summaries across in-memory windows, for hosts that make a new one from the list at each request."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from types import MethodType
from typing import Any

from shared_core.engine.edits.reconcile import common_prefix, unchanged
from shared_core.engine.log import Log
from shared_core.engine.queries.past import newest_before
from shared_core.hosts.snapshots import plain_options
from shared_core.messages import Message, aware, evolve
from shared_core.records import Checkpoint, Entry
from shared_core.runtime.cache import BoundedCache
from shared_core.stores.memory import MemoryStore
from shared_core.summarizers import ExtractiveSummarizer, LLMSummarizer
from shared_core.window import ContextWindow

_MOST_SESSIONS = 256
_MOST_TOKENS = 5_000_000


@dataclass(eq=False)
class KnownStart:
    """Lets an in-memory session reuse the summaries of an earlier one that began with the same messages.

    A summary passes only between sessions with the same ids and options, and only to one that holds
    every message which was in the log when it was written. It is read from the other session's own
    store, so what was deleted there is gone here too.
    """

    log: Log
    plain: Mapping[str, Any]
    live: Mapping[str, Any]
    """The options that are objects."""
    opened: datetime
    has_looked: bool = False

    def inherit(self) -> None:
        """Before the first prompt, copy the checkpoints of the matching session that covers the most."""
        store, key = self.log.store, self.log.key
        if self.has_looked or not (head := store.head(key)).messages:
            return
        self.has_looked = True
        if head.checkpoint:
            return
        own = store.read(key, 1, head.seq)
        offers = [(self._offer(other, own), other) for other in _known.newest_first() if self._is_like(other)]
        offers = [offer for offer in offers if offer[0]]
        if not offers:
            return
        checkpoints, donor = max(offers, key=lambda offer: offer[0][-1].at)
        if all(store.commit(key, checkpoint, head.epoch) for checkpoint in checkpoints):
            self.share()
            if donor.log.store.head(key).checkpoint == len(checkpoints):
                _known.pop(donor)  # So a conversation takes one place, however many requests it has.

    def share(self) -> None:
        """Let later sessions find this one, once it has a summary or is writing one."""
        head = self.log.store.head(self.log.key)
        if head.checkpoint or self.log.settings.background:
            _known.put(self, None, head.tokens)

    def _is_like(self, other: "KnownStart") -> bool:
        if (self.log.key, self.plain, self.live.keys()) != (other.log.key, other.plain, other.live.keys()):
            return False
        return all(_is_same_object(value, other.live[name]) for name, value in self.live.items())

    def _offer(self, other: "KnownStart", own: list[Entry]) -> list[Checkpoint]:
        """The checkpoints that `other` made from nothing but a start of `own`."""
        store, key = other.log.store, other.log.key
        head = store.head(key)

        def is_same(theirs: Message, ours: Message) -> bool:
            alike = theirs.seq == ours.seq and other._given_time(theirs) == self._given_time(ours)
            return alike and unchanged(theirs, evolve(ours, created_at=None))

        same = common_prefix([e.message for e in store.read(key)], [e.message for e in own], is_same)
        end = own[same - 1].seq if same else 0
        newest = newest_before(other.log, head, end + 1) if end else None
        found = [store.checkpoint(key, n + 1) for n in range(newest.number if newest else 0)]
        return list(filter(None, found)) if store.head(key).epoch == head.epoch else []

    def _given_time(self, message: Message) -> datetime | None:
        """The message's time, unless that only says when this session stored it."""
        time = message.created_at
        return None if time and self.opened <= aware(time) <= self.log.now() else time


_known: BoundedCache[KnownStart, None] = BoundedCache(_MOST_SESSIONS, weight=_MOST_TOKENS, reset_at_fork=True)


def known_start(window: ContextWindow, options: Mapping[str, Any]) -> KnownStart | None:
    """A `KnownStart` for `window`. None if it uses the built-in summarizer, or was given a store."""
    log = window._log
    is_private = options.get("store") is None and type(window.store) is MemoryStore
    if not is_private or isinstance(log.settings.summarizer, ExtractiveSummarizer):
        return None
    plain, live = plain_options.split({name: value for name, value in options.items() if name != "on_event"})
    return KnownStart(log, plain, live, log.now())


def _is_same_object(one: object, other: object) -> bool:
    # These two are made anew around the same function or client. Any other `==` may overlook a setting.
    return one is other or (type(one) in (MethodType, LLMSummarizer) and one == other)
