"""Scores, by BM25, how well a query's words match passages, messages and stretches of conversation."""

import math
from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shared_core.recall.groups import changes, grouped
from shared_core.recall.index import Index, Integers, Numbers, Postings
from shared_core.recall.query import Query
from shared_core.text.index.traits import ASKS, MACHINE

K1, B = 1.2, 0.5
LONGEST_STRETCH = 40
"""The most messages scored as one stretch. A chat may have no pauses, so a longer sitting is split."""
_USUAL_TOKENS = 35
_NAME_WEIGHT = 0.05
"""The weight of a query word that is a speaker's name. In a message, a name is mostly just a greeting."""


class Scores(NamedTuple):
    """A sparse table of scores: `values[i]` belongs to `numbers[i]`, a key or a place.

    `numbers` is sorted.
    """

    numbers: Integers
    values: Numbers

    def at(self, numbers: Integers) -> Numbers:
        """The score of each of `numbers`, or 0 for one that is not in the table."""
        if not len(self.numbers):
            return np.zeros(numbers.shape)
        found = self.numbers[:-1].searchsorted(numbers)
        return np.where(self.numbers[found] == numbers, self.values[found], 0.0)

    def best(self, most: int) -> Integers:
        """The `most` numbers with the highest scores, best last. The higher number wins a tie."""
        numbers, values = self
        if len(values) > 4 * most:
            high = values >= np.partition(values, -most)[-most]
            numbers, values = numbers[high], values[high]
        return numbers[values.argsort(kind="stable")[-most:]]


def rarity(count: int, size: int) -> float:
    """BM25's inverse document frequency, for a word that is in `count` of `size` messages."""
    return math.log(1 + (size - count + 0.5) / (count + 0.5))


def stretches_of(index: Index, places: Integers) -> Integers:
    """For each place, where its stretch starts: its sitting, split every `LONGEST_STRETCH` messages."""
    return places - (places - index.sittings(places)) % LONGEST_STRETCH


class Matched:
    """The BM25 scores of one query, by passage, by message and by stretch of conversation.

    Each kind of score is scaled so that its best is 1, and most are computed on first use. `names` are the
    terms of the query's words that name a speaker.
    """

    def __init__(self, index: Index, query: Query, names: Container[int]) -> None:
        found, words = index.postings(query.words)
        self._index, self._found = index, found
        # The postings of a word are in order, so those of one message, and of one stretch, lie together.
        self._starts = _runs(words, found.places)
        self._words, self._places = words[self._starts], found.places[self._starts]
        spread = np.bincount(self._words, minlength=len(query.words))
        given = np.array([own * (_NAME_WEIGHT if key in names else 1) for key, own in query.words.items()])
        self._worth = worth = given * [rarity(count, index.size) for count in spread.tolist()]
        length = 1 - B + B * found.tokens / _USUAL_TOKENS
        passages, first = _summed(found.keys, worth[words] * _saturated(found.counts / length))
        self.postings: Postings = found.where(first)
        """The passages that have a word of the query, in order."""
        self.passages = _scaled(passages)
        """The score of each of those passages, by key."""
        # Related words and names are no part of what the query says.
        whole = worth[given >= 1].sum() or worth.sum() or 1.0
        self.coverage = min(1.0, float(passages.values.max(initial=0) / whole))
        """The share of the query's words, by weight, that the best passage has."""

    @cached_property
    def first_mentions(self) -> Scores:
        """Scores by passage key, counting each word only in the first passage that has it."""
        first = changes(self._words)
        return _scaled(_summed(self._found.keys[self._starts[first]], self._worth[self._words[first]])[0])

    @cached_property
    def messages(self) -> Scores:
        """The score of each whole message, by place."""
        counts = np.add.reduceat(self._found.counts, self._starts) if len(self._starts) else self._starts
        return _scaled(_summed(self._places, self._worth[self._words] * _saturated(counts))[0])

    @cached_property
    def people(self) -> Scores:
        """Like `messages`, with 0 for what an assistant or a tool wrote."""
        return _scaled(Scores(self.messages.numbers, self.messages.values * (self._traits & MACHINE == 0)))

    @cached_property
    def questions(self) -> Scores:
        """Like `people`, with 0 for a message that does not end with a question."""
        return Scores(self.people.numbers, self.people.values * (self._traits & ASKS > 0))

    @cached_property
    def stretches(self) -> Scores:
        """The score of each stretch (see `stretches_of`), by its first place."""
        stretch = stretches_of(self._index, self._places)
        runs = _runs(self._words, stretch)
        counts = np.concatenate([runs[1:], [len(stretch)]]) - runs
        return _scaled(_summed(stretch[runs], self._worth[self._words[runs]] * _saturated(counts))[0])

    @cached_property
    def _traits(self) -> Integers:
        """The traits of each matching message's first matching passage."""
        return self.postings.traits[changes(self.postings.places)]


def _runs(first: Integers, second: Integers) -> Integers:
    """The positions at which either array differs from its previous value, starting with 0."""
    return (changes(first) | changes(second)).nonzero()[0]


def _saturated(counts: Numbers | Integers) -> Numbers:
    return np.asarray(counts * (K1 + 1) / (counts + K1), np.float64)


def _summed(numbers: Integers, values: Numbers) -> tuple[Scores, Integers]:
    """The sum of `values` for each number, and the position at which each number first occurs."""
    unique, first, inverse = grouped(numbers)
    return Scores(unique, np.bincount(inverse, values, len(unique)).astype(np.float64)), first


def _scaled(scores: Scores) -> Scores:
    return Scores(scores.numbers, scores.values / (scores.values.max(initial=0) or 1.0))
