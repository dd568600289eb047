"""A store that keeps messages in the user's own history, and counts and checkpoints in a second store."""

import os
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime, timezone
from functools import partial
from types import EllipsisType
from typing import Any, Protocol
from weakref import WeakValueDictionary

from shared_core.engine.edits.forget_descendants import erase, loss_of
from shared_core.engine.edits.reconcile import Difference
from shared_core.errors import StoreError, warn
from shared_core.hosts.external import recent
from shared_core.hosts.external.history import History, attempt, messages_in, rewrite
from shared_core.hosts.external.matches import follow
from shared_core.messages import Message, digest, evolve
from shared_core.notes import notes_for
from shared_core.records import Checkpoint, Compaction, Entry, Head, SessionKey
from shared_core.stores.base import (
    Contents,
    Matches,
    SessionInfo,
    Store,
    WholeIndex,
    numbered,
    whole_index_of,
)
from shared_core.stores.choice import open_store
from shared_core.stores.read_scope import already_read

_TRIES = 20


class Counter(Protocol):
    @property
    def name(self) -> str: ...

    def message(self, message: Message, /) -> int: ...


class MirrorStore:
    """A store over the user's chat history. Writes go there first, and reads update `sidecar` to match it.

    A read of part of a log relies on the `head` call before it. With no `sidecar`, the copy is in memory, and
    starts from the counts and summaries of a recent `MirrorStore` of the same conversation.
    """

    closes_with_window = True
    """An adapter makes this store for one window, so nobody else could close it."""

    def __init__(
        self,
        history_of: Callable[[SessionKey], History],
        sidecar: Store | str | os.PathLike[str] | None,
        counter: Counter,
        clock: Callable[[], datetime] | None = None,
        notes: str | os.PathLike[str] | None = None,
    ) -> None:
        self._notes = notes
        self._history_of, self._counter, self._clock = history_of, counter, clock
        self._own, self._transient = open_store(sidecar), sidecar is None
        self._opened = self._own is not sidecar
        self._seen: set[SessionKey] = set()
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[SessionKey, threading.RLock] = WeakValueDictionary()

    def head(self, key: SessionKey) -> Head:
        self._refresh(key)
        return self._own.head(key)

    def append(self, key: SessionKey, entries: Sequence[Entry]) -> tuple[Head, list[Entry]]:
        with self._lock(key):
            history, new = self._history(key), self._unstored(key, entries)
            # A retry is dropped only if the history itself still has the message.
            if key not in self._seen or len(new) < len(entries):
                self._pull(key, history)
                new = self._unstored(key, entries)
            head = self._own.head(key)
            if new:
                attempt("written", history.append, [history.to_item(entry.message) for entry in new])
            try:
                return self._own.append(key, entries)
            except StoreError as error:
                # To raise would invite a retry, which would store the messages twice.
                warn(f"The messages are in the chat history, but their counts and pins are not kept. {error}")
                return numbered(head, entries)

    def replace(
        self, key: SessionKey, expected: Head, *, after: int, checkpoint: int, entries: Sequence[Entry]
    ) -> bool:
        with self._lock(key):
            return self._edit(key, expected, lambda seq: seq <= after, entries) and self._own.replace(
                key, self._own.head(key), after=after, checkpoint=checkpoint, entries=entries
            )

    def remove(self, key: SessionKey, expected: Head, seqs: Collection[int], *, checkpoint: int) -> bool:
        gone = set(seqs)
        with self._lock(key):
            if not self._edit(key, expected, lambda seq: seq not in gone, ()):
                return False
            return self._own.remove(key, self._own.head(key), gone, checkpoint=checkpoint)

    def set_pinned(self, key: SessionKey, expected: Head, seq: int, pinned: bool) -> bool:
        return self._own.set_pinned(key, expected, seq, pinned)

    def restore(self, key: SessionKey, contents: Contents, *, overwrite: bool = False) -> bool:
        with self._lock(key):
            history = self._history(key)
            old = self._pull(key, history)
            if self._own.head(key).epoch and not overwrite:
                return False
            rewrite(history, old, [history.to_item(entry.message) for entry in contents.entries])
            return self._own.restore(key, contents, overwrite=True)

    def drop(self, key: SessionKey) -> bool:
        with self._lock(key):
            history = self._history(key)
            had = bool(attempt("read", history.read))
            attempt("cleared", history.replace, [])
            return self._own.drop(key) or had

    def drop_user(self, user_id: str) -> int:
        """Delete the user's sessions that the sidecar knows. A chat history cannot list the others."""
        return sum(self.drop(SessionKey(user_id, info.session_id)) for info in self._own.sessions(user_id))

    def sessions(self, user_id: str | EllipsisType | None = ...) -> list[SessionInfo]:
        return self._own.sessions(user_id)

    def read(self, key: SessionKey, start: int = 1, stop: int | None = None) -> list[Entry]:
        if start == 1 and stop is None:
            self._refresh(key)
        return self._own.read(key, start, stop)

    def fetch(self, key: SessionKey, seqs: Collection[int]) -> list[Entry]:
        return self._own.fetch(key, seqs)

    def checkpoint(self, key: SessionKey, number: int) -> Checkpoint | None:
        return self._own.checkpoint(key, number)

    def commit(self, key: SessionKey, checkpoint: Checkpoint, epoch: int) -> bool:
        with self._lock(key):
            return self._own.commit(key, checkpoint, epoch)

    def events(self, key: SessionKey) -> list[Compaction]:
        return self._own.events(key)

    @property
    def _whole_index(self) -> WholeIndex | None:
        return whole_index_of(self._own)

    def lookup(
        self, key: SessionKey, terms: Collection[int], *, whole_user: bool = False
    ) -> dict[str, Matches]:
        self._refresh(key)
        return self._own.lookup(key, terms, whole_user=whole_user)

    def put_vectors(
        self, key: SessionKey, model: str, vectors: Mapping[int, bytes], *, epoch: int | None = None
    ) -> None:
        self._own.put_vectors(key, model, vectors, epoch=epoch)

    def vectors(self, key: SessionKey, model: str, after: int = 0) -> dict[int, bytes]:
        return self._own.vectors(key, model, after)

    def close(self) -> None:
        """Close the sidecar, if it was opened here. The history is the user's to close."""
        if self._opened:
            self._own.close()

    def _lock(self, key: SessionKey) -> "threading.RLock":
        with self._guard:
            return self._locks.setdefault(key, threading.RLock())

    def _history(self, key: SessionKey) -> History:
        return attempt("opened", self._history_of, key)

    def _refresh(self, key: SessionKey) -> None:
        fresh = already_read.get()
        if fresh is None or (self, key) not in fresh:
            with self._lock(key):
                self._pull(key, self._history(key))
            if fresh is not None:
                fresh.add((self, key))

    def _pull(self, key: SessionKey, history: History) -> list[Any]:
        """Bring the copy into line with `history`, and return its items."""
        for _ in range(_TRIES):
            head = self._own.head(key)
            items = attempt("read", lambda: list(history.read()))
            messages = messages_in(history, items)
            if self._transient and messages and not head.epoch:
                recent.seed(self._own, key, messages)
                head = self._own.head(key)
            if follow(self._own, key, head, messages, self._counted, partial(self._erase, key)):
                self._seen.add(key)
                if self._transient:
                    recent.sessions.put((self._own, key), None)
                return items
        raise StoreError(
            f"Other writers changed the session during each of {_TRIES} reads. Check that no two chat "
            "histories have the same session_id and user_id in one sidecar."
        )

    def _erase(self, key: SessionKey, difference: Difference) -> None:
        """Delete what came of the messages that the user took out of the history."""
        erase(self, key, loss_of(difference), notes_for(self._notes, key.user_id))

    def _edit(
        self, key: SessionKey, expected: Head, keeps: Callable[[int], bool], entries: Sequence[Entry]
    ) -> bool:
        """Edit the user's history, but not our copy. False if the session is no longer at `expected`."""
        history = self._history(key)
        old = self._pull(key, history)
        held = self._own.read(key)
        if self._own.head(key) != expected or len(held) != len(old):
            return False
        kept = [item for item, entry in zip(old, held, strict=True) if keeps(entry.seq)]
        new = [history.to_item(entry.message) for entry in entries]
        if len(kept) < len(old):
            rewrite(history, old, kept + new)
        elif new:
            attempt("written", history.append, new)
        return True

    def _unstored(self, key: SessionKey, entries: Sequence[Entry]) -> Sequence[Entry]:
        """`entries` less the retries, as `Store.append` defines them."""
        ids = {entry.message.id for entry in entries} - {None}
        if not ids:
            return entries
        held = (entry.message for entry in self._own.read(key))
        marks, new = {(message.id, digest(message)) for message in held if message.id in ids}, []
        for entry in entries:
            mark = (entry.message.id, digest(entry.message))
            if entry.message.id is None or mark not in marks:
                marks.add(mark)
                new.append(entry)
        return new

    def _counted(self, message: Message) -> Entry:
        if message.created_at is None:
            message = evolve(message, created_at=self._clock() if self._clock else datetime.now(timezone.utc))
        return Entry(message, self._counter.message(message), self._counter.name)
