"""A cache of the message lists seen before, so that their token counts and checkpoints are reused."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile

from shared_core.counters.base import TokenCounter
from shared_core.engine.edits.reconcile import common_prefix, surviving_checkpoint, unchanged
from shared_core.engine.engine import Engine
from shared_core.engine.log import Log
from shared_core.engine.modes import open_log
from shared_core.engine.queries.past import newest_before
from shared_core.hosts.bookmark import Bookmarks
from shared_core.hosts.notes_sync import LaneNotes
from shared_core.messages import SYSTEM_ROLES, Message, evolve
from shared_core.options.settings import Settings
from shared_core.records import Entry, SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.runtime.replay import once
from shared_core.stores.base import Contents, Store
from shared_core.strategies.steps import counted

_MOST_LANES = 256
_MOST_TOKENS = 20_000_000
_BLANK = Message("system", "")


@dataclass(eq=False)
class Lane:
    """One cached conversation. Its log only grows: an edited list gets a new lane."""

    engine: Engine
    messages: list[Message]
    """The list, with its system prompt blanked so that changing the prompt does not discard the summary."""
    notes: LaneNotes | None
    bookmarks: Bookmarks = field(default_factory=Bookmarks)
    tokens: int = 0
    busy: bool = True


class Lanes:
    """A cache of recently used `Lane`s. Two lists share work only if they have the same key and start."""

    def __init__(self, settings: Settings, new_store: Callable[[SessionKey], Store]) -> None:
        self._settings, self._new_store = settings, new_store
        self._lock = threading.Lock()
        self._lanes: BoundedCache[Lane, None] = BoundedCache(_MOST_LANES, weight=_MOST_TOKENS)

    @contextmanager
    def holding(self, key: SessionKey, messages: Sequence[Message]) -> Iterator[Lane]:
        """Lend the caller a lane whose log equals `messages`. Nobody else gets it meanwhile."""
        lead = len(leading_system(messages))
        given = [*[_BLANK] * lead, *messages[lead:]]
        # While an async call was paused, other lists may have pushed its lane out of the cache.
        earlier: list[Lane] = once((self, key), list)
        lane = self._take(key, given, lead, earlier)
        earlier[:] = [lane]
        try:
            _catch_up(lane, given)
            yield lane
        finally:
            with self._lock:
                lane.busy = False
                self._lanes.put(lane, None, lane.tokens)

    def silence(self, key: SessionKey) -> None:
        """Stop this key's lanes, and their running compactions, from writing to the notes folder."""
        for lane in self._lanes.newest_first():
            if lane.notes and lane.engine.log.key == key:
                lane.notes.writable = False

    def _take(self, key: SessionKey, messages: list[Message], lead: int, earlier: list[Lane]) -> Lane:
        with self._lock:
            for known in earlier:
                self._lanes.put(known, None, known.tokens)
            own = (lane for lane in self._lanes.newest_first() if lane.engine.log.key == key)
            matches = [(common_prefix(lane.messages, messages, unchanged), lane) for lane in own]
            same, lane = max(matches, key=lambda m: (m[0], m[0] == len(m[1].messages)), default=(0, None))
            if lane and same > lead and same == len(lane.messages) and not lane.busy:
                lane.busy = True
                return lane
        log, folder = open_log(self._new_store(key), key, self._settings), self._settings.notes
        log.notes = notes = LaneNotes(folder, key.user_id) if folder else None
        fork = Lane(Engine(log), [], notes)
        if lane and same > lead:
            fork.engine.log.store.restore(key, _inherited(lane.engine.log, same, len(messages)))
            fork.messages = messages[:same]
        return fork


def lead_of(messages: Sequence[Message], counter: TokenCounter) -> list[Entry]:
    """The list's own system prompt, which a lane does not keep."""
    return [counted(evolve(message, seq=n), counter) for n, message in enumerate(leading_system(messages), 1)]


def without_ids(messages: Sequence[Message]) -> list[Message]:
    """Remove the ids: a list may hold one twice, and a store would drop the second as a retry."""
    return [evolve(message, id=None) if message.id else message for message in messages]


def leading_system(messages: Sequence[Message]) -> list[Message]:
    return list(takewhile(lambda message: message.role in SYSTEM_ROLES, messages))


def _inherited(log: Log, same: int, length: int) -> Contents:
    """The first `same` messages of `log`, and the checkpoints valid for a list of `length` messages."""
    head, prefix = log.store.head(log.key), log.store.read(log.key, 1, same)
    # A step back in time gets the prompt of that time, not a summary that was made for a longer list.
    timely = newest_before(log, head, length + 1)
    then = head._replace(checkpoint=timely.number if timely else 0)
    newest = surviving_checkpoint(log.store, log.key, then, prefix)
    kept = (log.store.checkpoint(log.key, n + 1) for n in range(newest))
    return Contents(same, prefix, list(filter(None, kept)))


def _catch_up(lane: Lane, messages: list[Message]) -> None:
    log = lane.engine.log
    head, _ = log.store.append(log.key, log.entries_for(without_ids(messages[len(lane.messages) :])))
    lane.messages, lane.tokens = messages, head.tokens
