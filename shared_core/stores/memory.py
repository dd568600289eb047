"""`MemoryStore`, which keeps sessions only as long as the process runs."""

import threading
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from types import EllipsisType

from shared_core.messages import digest
from shared_core.records import Checkpoint, Compaction, Entry, Head, SessionKey
from shared_core.stores.base import (
    Contents,
    Matches,
    SessionInfo,
    WholeIndex,
    identity_of,
    listing,
    new_epoch,
    numbered,
    repinned,
    thinned,
    truncated,
    unbroken,
)
from shared_core.stores.sql.pages import write_pairs
from shared_core.text.index.postings import add_postings, terms_of


@dataclass
class _Session:
    head: Head = field(default_factory=Head)
    entries: list[Entry] = field(default_factory=list)
    seqs: list[int] = field(default_factory=list)
    ids: dict[tuple[str, bytes], Entry] = field(default_factory=dict)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    events: list[Compaction] = field(default_factory=list)
    index: dict[int, "array[int]"] = field(default_factory=dict)
    indexed: int = 0
    vectors: dict[str, dict[int, bytes]] = field(default_factory=dict)

    def extend(self, entries: Sequence[Entry]) -> list[Entry]:
        self.head, stored = numbered(self.head, entries)
        self.entries += stored
        for entry in stored:
            self.seqs.append(entry.seq)
            if entry.message.id is not None:
                self.ids.setdefault((entry.message.id, digest(entry.message)), entry)
        return stored

    def place(self, seq: int) -> int | None:
        place = bisect_left(self.seqs, seq)
        return place if self.seqs[place : place + 1] == [seq] else None

    def remove(self, seqs: Collection[int], checkpoint: int) -> None:
        removed = [entry for entry in self.entries if entry.seq in seqs]
        if removed:
            self.entries = [entry for entry in self.entries if entry.seq not in seqs]
            self.seqs = [entry.seq for entry in self.entries]
            self.ids = {mark: entry for mark, entry in self.ids.items() if entry.seq not in seqs}
            for model, vectors in self.vectors.items():
                self.vectors[model] = {seq: data for seq, data in vectors.items() if seq not in seqs}
            self.index, self.indexed = {}, 0
        del self.checkpoints[checkpoint:]
        self.head = thinned(self.head, removed, self.entries[-1] if self.entries else None, checkpoint)

    def update_index(self) -> None:
        # Indexed on first use, so that a session which is never searched pays nothing.
        while self.indexed < len(self.entries):
            batch = [entry.message for entry in self.entries[self.indexed : self.indexed + 1000]]
            before = self.entries[self.indexed - 1].message.created_at if self.indexed else None
            add_postings(self.index, batch, [terms_of(m) for m in batch], before)
            self.indexed += len(batch)


class MemoryStore:
    """Keeps sessions in memory. Give one instance to several windows to share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users: dict[str | None, dict[str, _Session]] = {}

    def head(self, key: SessionKey) -> Head:
        with self._lock:
            return self._find(key).head

    def append(self, key: SessionKey, entries: Sequence[Entry]) -> tuple[Head, list[Entry]]:
        with self._lock:
            session = self._open(key)
            if all(entry.message.id is None for entry in entries):
                stored = session.extend(entries)
            else:
                # Refuses a batch that is too long before any of it is stored.
                numbered(session.head, entries)
                stored = []
                for entry in entries:
                    message = entry.message
                    known = None if message.id is None else session.ids.get((message.id, digest(message)))
                    stored += [known] if known else session.extend([entry])
            return session.head, stored

    def replace(
        self, key: SessionKey, expected: Head, *, after: int, checkpoint: int, entries: Sequence[Entry]
    ) -> bool:
        with self._lock:
            if self._find(key).head != expected:
                return False
            session = self._open(key)
            cut = bisect_right(session.seqs, after)
            last = session.entries[cut - 1] if cut else None
            session.head = truncated(session.head, session.entries[cut:], last, checkpoint)
            del session.entries[cut:], session.seqs[cut:], session.checkpoints[checkpoint:]
            session.ids = {mark: entry for mark, entry in session.ids.items() if entry.seq <= after}
            for model, vectors in session.vectors.items():
                session.vectors[model] = {seq: data for seq, data in vectors.items() if seq <= after}
            if session.indexed > cut:
                session.index, session.indexed = {}, 0
            session.extend(entries)
            return True

    def remove(self, key: SessionKey, expected: Head, seqs: Collection[int], *, checkpoint: int) -> bool:
        with self._lock:
            session = self._find(key)
            if session.head != expected:
                return False
            if session.head.epoch:
                session.remove(set(seqs), checkpoint)
            return True

    def set_pinned(self, key: SessionKey, expected: Head, seq: int, pinned: bool) -> bool:
        with self._lock:
            session = self._find(key)
            if session.head != expected:
                return False
            if (place := session.place(seq)) is not None:
                session.head, entry = repinned(session.head, session.entries[place], pinned)
                session.entries[place] = entry
                session.ids = {mark: entry if old.seq == seq else old for mark, old in session.ids.items()}
            return True

    def restore(self, key: SessionKey, contents: Contents, *, overwrite: bool = False) -> bool:
        session = _Session(checkpoints=list(contents.checkpoints), events=list(contents.events))
        for stretch in unbroken(contents.entries):
            session.head = session.head._replace(seq=contents.entries[stretch.start].seq - 1)
            session.extend(contents.entries[stretch])
        session.head = session.head._replace(
            seq=contents.seq, epoch=new_epoch(), checkpoint=len(contents.checkpoints)
        )
        with self._lock:
            if self._find(key).head.epoch and not overwrite:
                return False
            self._users.setdefault(key.user_id, {})[key.session_id] = session
            return True

    def drop(self, key: SessionKey) -> bool:
        with self._lock:
            sessions = self._users.get(key.user_id, {})
            session = sessions.pop(key.session_id, _NONE)
            if not sessions:
                self._users.pop(key.user_id, None)
            return bool(session.head.epoch)

    def drop_user(self, user_id: str) -> int:
        with self._lock:
            return sum(bool(session.head.epoch) for session in self._users.pop(user_id, {}).values())

    def sessions(self, user_id: str | EllipsisType | None = ...) -> list[SessionInfo]:
        with self._lock:
            return listing(
                (SessionKey(user, name), session.head)
                for user in (self._users if isinstance(user_id, EllipsisType) else [user_id])
                for name, session in self._users.get(user, {}).items()
                if session.head.epoch
            )

    def read(self, key: SessionKey, start: int = 1, stop: int | None = None) -> list[Entry]:
        with self._lock:
            session = self._find(key)
            end = None if stop is None else bisect_right(session.seqs, stop)
            return session.entries[bisect_left(session.seqs, start) : end]

    def fetch(self, key: SessionKey, seqs: Collection[int]) -> list[Entry]:
        with self._lock:
            session = self._find(key)
            return [session.entries[n] for n in map(session.place, sorted(set(seqs))) if n is not None]

    def checkpoint(self, key: SessionKey, number: int) -> Checkpoint | None:
        with self._lock:
            checkpoints = self._find(key).checkpoints
            return checkpoints[number - 1] if 0 < number <= len(checkpoints) else None

    def commit(self, key: SessionKey, checkpoint: Checkpoint, epoch: int) -> bool:
        with self._lock:
            session = self._find(key)
            head = session.head
            if not head.epoch or (head.epoch, head.checkpoint + 1) != (epoch, checkpoint.number):
                return False
            session.checkpoints.append(checkpoint)
            session.events.append(checkpoint.event)
            session.head = session.head._replace(checkpoint=checkpoint.number)
            return True

    def events(self, key: SessionKey) -> list[Compaction]:
        with self._lock:
            return list(self._find(key).events)

    def lookup(
        self, key: SessionKey, terms: Collection[int], *, whole_user: bool = False
    ) -> dict[str, Matches]:
        with self._lock:
            sessions = self._users.get(key.user_id, {}) if whole_user else {key.session_id: self._find(key)}
            found = {}
            for name, session in sessions.items():
                if session.entries:
                    session.update_index()
                    postings = {term: own[:] for term in terms if (own := session.index.get(term))}
                    found[name] = Matches(session.head.seq, postings, session.head.time)
            return found

    @property
    def _whole_index(self) -> WholeIndex | None:
        return _MemoryIndex(self)

    def put_vectors(
        self, key: SessionKey, model: str, vectors: Mapping[int, bytes], *, epoch: int | None = None
    ) -> None:
        with self._lock:
            session = self._find(key)
            if session.entries and epoch in (None, session.head.epoch):
                kept = {seq: bytes(data) for seq, data in vectors.items() if session.place(seq) is not None}
                session.vectors.setdefault(model, {}).update(kept)

    def vectors(self, key: SessionKey, model: str, after: int = 0) -> dict[int, bytes]:
        with self._lock:
            session = self._find(key)
            stored = session.vectors.get(model, {})
            seqs = session.seqs[bisect_right(session.seqs, after) :]
            return {seq: stored[seq] for seq in seqs if seq in stored}

    def close(self) -> None:
        """Does nothing: no resource is held open, and the sessions stay."""

    def _find(self, key: SessionKey) -> _Session:
        sessions = self._users.get(key.user_id)
        return sessions.get(key.session_id, _NONE) if sessions else _NONE

    def _open(self, key: SessionKey) -> _Session:
        session = self._find(key)
        if session is _NONE:
            session = self._users.setdefault(key.user_id, {})[key.session_id] = _Session()
        return session


class _MemoryIndex:
    """A MemoryStore's `WholeIndex`."""

    def __init__(self, store: MemoryStore) -> None:
        self._store, self.identity = store, identity_of(store)

    def stamp_of_others(self, key: SessionKey) -> object:
        with self._store._lock:
            own, sessions = self._store._find(key), self._store._users.get(key.user_id, {})
            return [session.head for session in sessions.values() if session is not own]

    def heads(self, user_id: str | None) -> dict[str, Head]:
        with self._store._lock:
            return {name: session.head for name, session in self._store._users.get(user_id, {}).items()}

    def all_postings(self, user_id: str | None, session_ids: Collection[str]) -> dict[str, bytes]:
        found = {}
        for name in session_ids:
            with self._store._lock:
                session = self._store._find(SessionKey(user_id, name))
                session.update_index()
                found[name] = write_pairs(session.index)
        return found

    def lookup(self, key: SessionKey, terms: Collection[int]) -> dict[str, Matches]:
        return self._store.lookup(key, terms)


_NONE = _Session()
