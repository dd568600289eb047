"""What a store must do, and the bookkeeping that all stores share."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from types import EllipsisType
from typing import NamedTuple, Protocol, runtime_checkable

from shared_core.errors import StoreError
from shared_core.messages import evolve
from shared_core.records import Checkpoint, Compaction, Entry, Head, SessionKey
from shared_core.text.index.postings import MAX_SEQ


class Matches(NamedTuple):
    """One session's part of an index look-up."""

    seq: int
    """The number of the session's newest message."""
    postings: Mapping[int, Sequence[int]]
    """For each term that occurs, its postings in rising order (see `shared_core.text.index.postings`)."""
    time: datetime | None = None
    """The time of that message."""


class SessionInfo(NamedTuple):
    """A session's ids, size and last update, as `Sessions.list` gives them."""

    user_id: str | None
    """The session's user, if it has one."""
    session_id: str
    """The session's id."""
    messages: int
    """How many messages it has."""
    tokens: int
    """The total tokens of those messages."""
    updated: datetime | None
    """The newest message's `created_at`."""


class Contents(NamedTuple):
    """A session's data for `Store.restore`: everything but the index and vectors, which can be rebuilt."""

    seq: int
    """The highest number given out. It is above the last entry's if the newest messages were removed."""
    entries: Sequence[Entry]
    """The messages, in order of their numbers."""
    checkpoints: Sequence[Checkpoint] = ()
    """The checkpoints, numbered from 1 with no gap."""
    events: Sequence[Compaction] = ()


class StoreReader(Protocol):
    """The methods of a store that read one session's log."""

    def head(self, key: SessionKey) -> Head:
        """The session's head, or `Head()` if there is none."""

    def read(self, key: SessionKey, start: int = 1, stop: int | None = None) -> list[Entry]:
        """The entries from `start` to `stop`, both included, in order."""

    def fetch(self, key: SessionKey, seqs: Collection[int]) -> list[Entry]:
        """The entries with the numbers `seqs`, in order. Missing ones are skipped."""

    def checkpoint(self, key: SessionKey, number: int) -> Checkpoint | None:
        """The checkpoint with this number, if it exists."""

    def events(self, key: SessionKey) -> list[Compaction]:
        """The event of every checkpoint ever committed, oldest first."""


@runtime_checkable
class Store(StoreReader, Protocol):
    """The protocol for `store=`. Each method is atomic and thread-safe, and raises only `StoreError`."""

    def append(self, key: SessionKey, entries: Sequence[Entry]) -> tuple[Head, list[Entry]]:
        """Number, store and index `entries`. Returns the new head, and each entry as it is stored.

        An entry with the id and the `digest` of a stored one is a retry: that one is returned for it.
        """

    def replace(
        self, key: SessionKey, expected: Head, *, after: int, checkpoint: int, entries: Sequence[Entry]
    ) -> bool:
        """Delete the messages above `after` and the checkpoints above `checkpoint`; append all `entries`.

        Returns False, and changes nothing, unless the head is still `expected`. Events stay.
        """

    def remove(self, key: SessionKey, expected: Head, seqs: Collection[int], *, checkpoint: int) -> bool:
        """Delete those of `seqs` that exist, and the checkpoints above `checkpoint`. `Head.seq` stays.

        Returns False, and changes nothing, unless the head is still `expected`. Events stay.
        """

    def set_pinned(self, key: SessionKey, expected: Head, seq: int, pinned: bool) -> bool:
        """Pin or unpin message `seq`, if it exists. Returns False unless the head is still `expected`."""

    def restore(self, key: SessionKey, contents: Contents, *, overwrite: bool = False) -> bool:
        """Make `contents` the whole session. Returns False if there is one already, unless `overwrite`."""

    def drop(self, key: SessionKey) -> bool:
        """Delete every trace of the session. Returns whether there was one."""

    def drop_user(self, user_id: str) -> int:
        """Delete every trace of this user's sessions. Returns how many there were."""

    def sessions(self, user_id: str | EllipsisType | None = ...) -> list[SessionInfo]:
        """All sessions, or one user's, or for None those with no user. In order of user and session id."""

    def commit(self, key: SessionKey, checkpoint: Checkpoint, epoch: int) -> bool:
        """Store `checkpoint` and its event, if its parent is still the newest and `epoch` is current."""

    def lookup(
        self, key: SessionKey, terms: Collection[int], *, whole_user: bool = False
    ) -> dict[str, Matches]:
        """The postings of `terms` by session id: for this session, or for every session of its user."""

    def put_vectors(
        self, key: SessionKey, model: str, vectors: Mapping[int, bytes], *, epoch: int | None = None
    ) -> None:
        """Keep `model`'s vector for each of these messages that exists. A vector goes with its message.

        Given the `epoch` in which the messages were read, it keeps none if they may have changed since.
        """

    def vectors(self, key: SessionKey, model: str, after: int = 0) -> dict[int, bytes]:
        """`model`'s vectors for the messages above `after`, by `seq` and in order."""

    def close(self) -> None:
        """Release what the store holds open."""


class WholeIndex(Protocol):
    """Bulk access to a user's search index, so that recall can cache it in memory."""

    identity: object
    """The store's `identity_of`."""

    def stamp_of_others(self, key: SessionKey) -> object:
        """A value that is cheap to read, and changes whenever another session of this user does."""

    def heads(self, user_id: str | None) -> dict[str, Head]:
        """The head of each of the user's sessions, by session id."""

    def all_postings(self, user_id: str | None, session_ids: Collection[str]) -> dict[str, bytes]:
        """Each session's index, as `pages.write_pairs` writes it. A term's postings are in rising order."""

    def lookup(self, key: SessionKey, terms: Collection[int]) -> dict[str, Matches]:
        """As `Store.lookup`."""


def whole_index_of(store: Store) -> WholeIndex | None:
    """The store's `WholeIndex`, or None. It is not part of `Store`, so a custom store may lack one."""
    return getattr(store, "_whole_index", None)


def identity_of(store: object) -> object:
    """A value that is equal for store objects that are open on the same data."""
    location = getattr(store, "location", None)
    return location if isinstance(location, str) else id(store)


def new_epoch() -> int:
    return secrets.randbits(62) + 1


def numbered(head: Head, entries: Sequence[Entry]) -> tuple[Head, list[Entry]]:
    """`entries` with the numbers that follow `head`, and the head after them."""
    if not entries:
        return head, []
    if head.seq + len(entries) > MAX_SEQ:
        raise StoreError(f"A session holds at most {MAX_SEQ:,} messages. Start a new one.")
    seq, tokens, pins, stored = head.seq, head.tokens, head.pins, []
    for message, count, counter in entries:
        seq += 1
        tokens += count
        if message.pinned:
            pins += (seq,)
        stored.append(Entry(evolve(message, seq=seq), count, counter))
    epoch, time = head.epoch or new_epoch(), stored[-1].message.created_at
    return Head(seq, head.messages + len(stored), tokens, epoch, head.checkpoint, time, pins), stored


def truncated(head: Head, removed: Sequence[Entry], last: Entry | None, checkpoint: int) -> Head:
    """The head once `removed` are gone and `last` is the newest entry."""
    seq, time = (last.seq, last.message.created_at) if last else (0, None)
    tokens = head.tokens - sum(entry.tokens for entry in removed)
    pins = tuple(pin for pin in head.pins if pin <= seq)
    return Head(seq, head.messages - len(removed), tokens, new_epoch(), checkpoint, time, pins)


def thinned(head: Head, removed: Sequence[Entry], last: Entry | None, checkpoint: int) -> Head:
    """Like `truncated`, where `removed` lay anywhere in the log and their numbers stay used."""
    gone = {entry.seq for entry in removed}
    pins = tuple(pin for pin in head.pins if pin not in gone)
    return truncated(head, removed, last, min(checkpoint, head.checkpoint))._replace(seq=head.seq, pins=pins)


def repinned(head: Head, entry: Entry, pinned: bool) -> tuple[Head, Entry]:
    """The head and `entry` once its flag is `pinned`."""
    pins = {*head.pins, entry.seq} if pinned else set(head.pins) - {entry.seq}
    changed = entry._replace(message=evolve(entry.message, pinned=pinned))
    return head._replace(epoch=new_epoch(), pins=tuple(sorted(pins))), changed


def unbroken(entries: Sequence[Entry]) -> Iterator[slice]:
    """The stretches of `entries` whose numbers have no gap."""
    start = 0
    for end in range(1, len(entries) + 1):
        if end == len(entries) or entries[end].seq != entries[end - 1].seq + 1:
            yield slice(start, end)
            start = end


def listing(heads: Iterable[tuple[SessionKey, Head]]) -> list[SessionInfo]:
    found = [SessionInfo(*key, head.messages, head.tokens, head.time) for key, head in heads]
    return sorted(found, key=lambda info: (info.user_id is not None, info.user_id, info.session_id))
