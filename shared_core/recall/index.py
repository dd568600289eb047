"""The part of the search index that one query needs, across all the sessions that it searches."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared_core.recall.groups import distinct
from shared_core.recall.other_sessions import MOST_POSTINGS, OtherSessions
from shared_core.stores.base import Matches
from shared_core.text.index.postings import (
    LENGTH_SHIFT,
    LENGTH_STEPS,
    SEQ_SHIFT,
    START_SHIFT,
    TRAITS_SHIFT,
    field_term,
)

Integers = NDArray[np.int64]
Numbers = NDArray[np.float64]

SITTING = field_term("sitting")
PLACE_SHIFT = SEQ_SHIFT - START_SHIFT
START_MASK = (1 << PLACE_SHIFT) - 1
_TOKENS: Numbers = np.exp2(np.arange(32) / LENGTH_STEPS) / 4
"""A passage's approximate tokens, indexed by the length code in its posting."""


class Postings(NamedTuple):
    """A list of passages as two parallel arrays: their keys, and what the index stores about each."""

    keys: Integers
    """Each passage's id: its message's place in the high bits, and its character offset in the low bits."""
    codes: Integers

    @property
    def places(self) -> Integers:
        """The place of each passage's message, which is its number across all the searched sessions."""
        return self.keys >> PLACE_SHIFT

    @property
    def traits(self) -> Integers:
        """Each passage's bit flags, as `text.index.traits` defines them."""
        return self.codes >> TRAITS_SHIFT

    @property
    def counts(self) -> Integers:
        """How often the term occurs in each passage, up to 4."""
        return (self.codes & 3) + 1

    @property
    def tokens(self) -> Numbers:
        """The approximate tokens of each passage."""
        return _TOKENS.take(self.codes >> LENGTH_SHIFT & 31)

    def where(self, chosen: NDArray[Any]) -> "Postings":
        """The passages that `chosen`, a mask or an array of indexes, selects."""
        return Postings(self.keys[chosen], self.codes[chosen])


_NONE = Postings(np.empty(0, np.int64), np.empty(0, np.int64))


def joined(parts: Iterable[Postings]) -> Postings:
    """Concatenate `parts`."""
    keys, codes = zip(*parts, strict=True)
    return Postings(np.concatenate(keys), np.concatenate(codes))


class Index:
    """The postings of a query's terms, with the messages of all the searched sessions numbered in one series.

    A message's number, its *place*, is its `seq` plus the lengths of the sessions before its own. The
    sessions are in the order in which they ended. The current one comes last, and is cut off at `before`.
    `found` has the postings of the current session, and of those whose postings `others` does not hold.
    """

    def __init__(
        self, found: Mapping[str, Matches], others: OtherSessions, current: str, before: int | None
    ) -> None:
        self._found, self.others = dict(found), others
        self._names, self._offsets = [*others.names, current], others.offsets
        self._spans, self.size = dict(others.spans), others.offsets[-1]
        if current in found:
            last = found[current].seq
            self.size += last if before is None else min(last, max(0, before - 1))
            self._spans[current] = range(others.offsets[-1] + 1, self.size + 1)
        starts = np.concatenate([others.starts[: len(self._spans) or 1], self.postings([SITTING])[0].places])
        self._sittings: Integers = distinct(starts)

    def with_terms(self, found: Mapping[str, Matches]) -> "Index":
        """A copy that numbers messages the same way, but has the postings `found` by another look-up."""
        other = object.__new__(Index)
        vars(other).update(vars(self), _found=dict(found))
        return other

    def postings(self, terms: Iterable[int], places: Integers | None = None) -> tuple[Postings, Integers]:
        """The postings of `terms`, by term and then by place, and for each the index of its term in `terms`.

        Given sorted `places`, only the postings of those messages are returned.
        """
        terms = list(terms)
        parts = [_placed(own, terms, self._spans[n]) for n, own in self._found.items() if n in self._spans]
        if places is not None:
            parts = [_among(*part, places) for part in parts]
        if self.others.held:
            keys, codes, positions = self.others.postings(terms, places)
            parts.insert(0, (Postings(keys, codes), positions))
        parts = [part for part in parts if len(part[1])]
        if len(parts) < 2:
            return parts[0] if parts else (_NONE, _NONE.keys)
        found, positions = joined(own for own, _ in parts), np.concatenate([own for _, own in parts])
        order = (positions * (self.size + 1) + found.places).argsort(kind="stable")
        return found.where(order), positions[order]

    def has(self, term: int) -> bool:
        """Whether `term` occurs in any of the sessions."""
        return any(term in session.postings for session in self._found.values()) or self.others.has(term)

    def source(self, place: int) -> tuple[str, int]:
        """The session and the `seq` of the message at `place`."""
        n = bisect_left(self._offsets, place) - 1
        return self._names[n], place - self._offsets[n]

    def seqs(self, places: Integers) -> Integers:
        """The `seq` that the message at each of `places` has in its own session."""
        starts = self.others.starts
        return places + 1 - starts[starts.searchsorted(places, "right") - 1]

    def spans(self) -> Mapping[str, range]:
        """Map each session's id to the range of its places."""
        return self._spans

    def sittings(self, places: Integers) -> Integers:
        """For each place, where its sitting starts: the run of messages around it with no long pause."""
        return self._sittings[self._sittings.searchsorted(places, "right") - 1]

    def sitting(self, place: int) -> range:
        """The places of the run of messages around `place` that has no long pause."""
        n = int(self._sittings.searchsorted(place, "right"))
        return range(self._sittings[n - 1], self._sittings[n] if n < len(self._sittings) else self.size + 1)


def _placed(session: Matches, terms: Sequence[int], span: range) -> tuple[Postings, Integers]:
    """`Index.postings` for one session, whose places are `span`."""
    end, parts, lengths = len(span) + 1 << SEQ_SHIFT, array("Q"), []
    for own in map(session.postings.get, terms, repeat(())):
        if own and (own[-1] >= end or len(own) > MOST_POSTINGS):
            stop = bisect_left(own, end)
            own = own[max(0, stop - MOST_POSTINGS) : stop]
        parts.extend(own)
        lengths.append(len(own))
    if not parts:
        return _NONE, _NONE.keys
    raw = np.frombuffer(parts, np.uint64)
    keys = (raw >> np.uint64(START_SHIFT)).view(np.int64) + (span.start - 1 << PLACE_SHIFT)
    return Postings(keys, raw.view(np.int64) & 0xFFFF), np.arange(len(terms)).repeat(lengths)


def _among(found: Postings, positions: Integers, places: Integers) -> tuple[Postings, Integers]:
    chosen = places[places[:-1].searchsorted(found.places)] == found.places
    return found.where(chosen), positions[chosen]
