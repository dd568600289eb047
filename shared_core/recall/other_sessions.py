"""A user's other sessions as one index in memory, so that a query need not visit each of them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from shared_core.messages import aware
from shared_core.recall.groups import changes
from shared_core.records import Head, SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.stores.base import Matches, WholeIndex
from shared_core.text.index.postings import SEQ_SHIFT, START_SHIFT

Integers = NDArray[np.int64]

PLACE_SHIFT = SEQ_SHIFT - START_SHIFT
MOST_POSTINGS = 1000
"""How many of a term's newest postings are used from one session. A commoner word tells little."""
_SESSION_TOKENS, _USER_TOKENS = 100_000, 4_000_000
"""The size limits, for one session and one user, of what is held in memory.

The rest is read from the store.
"""
_HELD_BYTES = 128 << 20
_SESSION_BYTES = 600
_PAIR = np.dtype([("high", ">u2"), ("low", ">u4"), ("posting", "<u8")])


class OtherSessions:
    """A user's other sessions, numbered in one series, with the postings of those that are `held` in memory.

    The sessions are in the order in which they ended. The object holds no text, and never changes once in
    use.
    """

    def __init__(self, sessions: Mapping[str, Head | Matches], stamp: object = None) -> None:
        self.stamp = stamp
        self.names = sorted(sessions, key=lambda name: (_timestamp(sessions[name].time), name))
        self.offsets = [0, *accumulate(sessions[name].seq for name in self.names)]
        """How many places come before each session, followed by the total."""
        self.starts: Integers = np.array(self.offsets, np.int64) + 1
        self.spans = {
            name: range(start + 1, end + 1)
            for name, start, end in zip(self.names, self.offsets, self.offsets[1:], strict=False)
        }
        self.held: dict[str, Head] = {}
        self.not_held = self.names
        self._terms: Integers = np.empty(0, np.int64)
        self._keys: Integers = np.empty(0, np.int64)
        self._codes: NDArray[np.uint16] = np.empty(0, np.uint16)

    @property
    def size(self) -> int:
        """The approximate memory used, in bytes."""
        return self._terms.nbytes + self._keys.nbytes + self._codes.nbytes + _SESSION_BYTES * len(self.spans)

    def has(self, term: int) -> bool:
        """Whether `term` occurs in a session that is held."""
        at = int(self._terms.searchsorted(term))
        return at < len(self._terms) and int(self._terms[at]) == term

    def postings(self, terms: Sequence[int], places: Integers | None) -> tuple[Integers, Integers, Integers]:
        """The keys and codes of the postings of `terms`, and for each the index of its term in `terms`.

        Given sorted `places`, only the postings of those messages are returned.
        """
        wanted = np.array(terms, np.int64)
        low, high = self._terms.searchsorted(wanted), self._terms.searchsorted(wanted, "right")
        positions = np.arange(len(terms))
        if places is not None and terms:
            edges = np.array([places, places + 1]) << PLACE_SHIFT
            parts = [a + self._keys[a:b].searchsorted(edges) for a, b in zip(low, high, strict=True)]
            (low, high), positions = np.hstack(parts), positions.repeat(len(places))
        counts = high - low
        rows = np.arange(counts.sum()) + (high - counts.cumsum()).repeat(counts)
        return self._keys[rows], self._codes[rows].astype(np.int64), positions.repeat(counts)

    def hold(
        self, store: WholeIndex, user_id: str | None, heads: Mapping[str, Head], old: "OtherSessions"
    ) -> None:
        """Load the postings of the newest sessions that fit, reusing those of `old` that have not changed."""
        room = _USER_TOKENS
        for name in reversed(self.names):
            if heads[name].tokens <= min(room, _SESSION_TOKENS):
                self.held[name], room = heads[name], room - heads[name].tokens
        self.not_held = [name for name in self.names if name not in self.held]
        kept = {name for name, head in self.held.items() if old.held.get(name) == head}
        read = store.all_postings(user_id, [name for name in self.held if name not in kept])
        parts = [old._moved({name: self.spans[name] for name in kept})]
        parts += [_placed(pairs, self.spans[name]) for name, pairs in read.items()]
        terms, keys, codes = map(np.concatenate, zip(*parts, strict=True))
        # Two stable sorts, which take one pass over what was in order before.
        order = terms.argsort(kind="stable")
        self._terms = terms[order]
        ranks = changes(self._terms).cumsum() * self.starts[-1]
        order = order[(ranks + (keys[order] >> PLACE_SHIFT)).argsort(kind="stable")]
        self._keys, self._codes = keys[order], codes[order]

    def _moved(self, spans: Mapping[str, range]) -> tuple[Integers, Integers, NDArray[np.uint16]]:
        """The terms, keys and codes of these sessions, at their new places."""
        starts = np.array([spans[name].start if name in spans else 0 for name in self.names], np.int64)
        session = np.arange(len(self.names)).repeat(np.diff(self.starts))[(self._keys >> PLACE_SHIFT) - 1]
        keys, kept = self._keys + (starts - self.starts[:-1] << PLACE_SHIFT)[session], (starts > 0)[session]
        return self._terms[kept], keys[kept], self._codes[kept]


NO_OTHERS = OtherSessions({})
_users: BoundedCache[object, OtherSessions] = BoundedCache(weight=_HELD_BYTES, reset_at_fork=True)


def others_of(store: WholeIndex, key: SessionKey) -> OtherSessions:
    """The user's sessions other than `key`, up to date.

    Only those that changed since the last call are read.
    """
    # The stamp is read first, so a write that comes in between is seen by the next call.
    user, stamp = (store.identity, key.user_id), (key.session_id, store.stamp_of_others(key))
    others = _users.get(user) or NO_OTHERS
    if others.stamp != stamp:
        heads = store.heads(key.user_id)
        heads = {name: head for name, head in heads.items() if head.messages and name != key.session_id}
        old, others = others, OtherSessions(heads, stamp)
        others.hold(store, key.user_id, heads, old)
    _users.put(user, others, others.size + _SESSION_BYTES)
    return others


def _placed(pairs: bytes, span: range) -> tuple[Integers, Integers, NDArray[np.uint16]]:
    """The terms, keys and codes of one session, whose places are `span`."""
    found = np.frombuffer(pairs, _PAIR)
    terms = found["high"].astype(np.int64) << 32 | found["low"]
    keys = (found["posting"] >> np.uint64(START_SHIFT)).astype(np.int64)
    rows = np.flatnonzero(keys >> PLACE_SHIFT <= len(span))
    if len(rows) > MOST_POSTINGS:
        rows = rows[terms[rows].argsort(kind="stable")]
        outnumbered = terms[rows[:-MOST_POSTINGS]] == terms[rows[MOST_POSTINGS:]]
        rows = np.delete(rows, np.flatnonzero(outnumbered))
    return terms[rows], keys[rows] + (span.start - 1 << PLACE_SHIFT), found["posting"][rows].astype(np.uint16)


def _timestamp(time: datetime | None) -> float:
    return aware(time).timestamp() if time else 0.0
