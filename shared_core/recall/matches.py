"""How well the words of a query match passages, their messages and their sittings, by BM25."""

import math
from collections.abc import Container
from typing import NamedTuple

import numpy as np

from shared_core.recall.groups import changes, grouped
from shared_core.recall.index import Index, Integers, Numbers, Postings
from shared_core.recall.query import Query
from shared_core.text.index.traits import ASKS, MACHINE

K1, B = 1.2, 0.5
LONGEST_STRETCH = 40
"""Messages. A longer sitting is scored in parts, since a chat may have no pauses at all."""
_USUAL_TOKENS = 35
_NAME_WEIGHT = 0.05
"""A speaker's name in a message is mostly the other speaker's greeting."""


class Scores(NamedTuple):
    """A score for each of some numbers, which are sorted."""

    numbers: Integers
    values: Numbers

    def at(self, numbers: Integers) -> Numbers:
        """0 for a number that has none."""
        if not len(self.numbers):
            return np.zeros(numbers.shape)
        found = self.numbers[:-1].searchsorted(numbers)
        return np.where(self.numbers[found] == numbers, self.values[found], 0.0)

    def best(self, most: int) -> Integers:
        """The numbers with the highest scores; of equals, the highest."""
        numbers, values = self
        if len(values) > 4 * most:
            high = values >= np.partition(values, -most)[-most]
            numbers, values = numbers[high], values[high]
        return numbers[values.argsort(kind="stable")[-most:]]


class Matched(NamedTuple):
    """Each kind of score is scaled so that its best is 1."""

    postings: Postings
    """The passages that have a word of the query, in order."""
    passages: Scores
    """By key."""
    first_mentions: Scores
    """By key, for the words that no earlier passage has."""
    messages: Scores
    """By place, as are the next two."""
    people: Scores
    """Of people's messages alone."""
    questions: Scores
    """Of people's messages that end with a question."""
    stretches: Scores
    coverage: float
    """The share of the query, by the worth of its words, that the best passage has."""


def rarity(count: int, size: int) -> float:
    return math.log(1 + (size - count + 0.5) / (count + 0.5))


def stretches_of(index: Index, places: Integers) -> Integers:
    """For each place, the first of the part of its sitting that is scored as one."""
    return places - (places - index.sittings(places)) % LONGEST_STRETCH


def match(index: Index, query: Query, names: Container[int]) -> Matched:
    """`names` are the terms of the query's words that name a speaker."""
    found, words = index.postings(query.words)
    places = found.places
    # The postings of a word are in order, so those of one message, and of one stretch, lie together.
    messages = _runs(words, places)
    spread = np.bincount(words[messages], minlength=len(query.words))
    given = np.array([weight * (_NAME_WEIGHT if key in names else 1) for key, weight in query.words.items()])
    worth = given * [rarity(count, index.size) for count in spread.tolist()]

    repeats = found.counts
    length = 1 - B + B * found.tokens / _USUAL_TOKENS
    passages, first = _summed(found.keys, worth[words] * _saturated(repeats / length))
    counts = np.add.reduceat(repeats, messages) if len(messages) else messages
    words, places = words[messages], places[messages]
    by_message, lead = _summed(places, worth[words] * _saturated(counts))
    traits = found.where(messages[lead]).traits
    stretch = stretches_of(index, places)
    runs = _runs(words, stretch)
    counts = np.concatenate([runs[1:], [len(stretch)]]) - runs
    by_stretch, _ = _summed(stretch[runs], worth[words[runs]] * _saturated(counts))

    earliest = _runs(words, words)
    first_mentions, _ = _summed(found.keys[earliest], worth[words[earliest]])

    # Related words and names are no part of what the query says.
    whole = worth[given >= 1].sum() or worth.sum() or 1.0
    people = _scaled(Scores(by_message.numbers, by_message.values * (traits & MACHINE == 0)))
    return Matched(
        found.where(first),
        _scaled(passages),
        _scaled(first_mentions),
        _scaled(by_message),
        people,
        Scores(people.numbers, people.values * (traits & ASKS > 0)),
        _scaled(by_stretch),
        min(1.0, float(passages.values.max(initial=0) / whole)),
    )


def _runs(first: Integers, second: Integers) -> Integers:
    """The positions at which either changes."""
    return (changes(first) | changes(second)).nonzero()[0]


def _saturated(counts: Numbers | Integers) -> Numbers:
    return np.asarray(counts * (K1 + 1) / (counts + K1), np.float64)


def _summed(numbers: Integers, values: Numbers) -> tuple[Scores, Integers]:
    """The sum of `values` for each number, and the position at which each number first occurs."""
    unique, first, inverse = grouped(numbers)
    return Scores(unique, np.bincount(inverse, values, len(unique)).astype(np.float64)), first


def _scaled(scores: Scores) -> Scores:
    return Scores(scores.numbers, scores.values / (scores.values.max(initial=0) or 1.0))
