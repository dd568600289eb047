"""Finds the passages that are worth scoring for a query. Their number does not grow with the history."""

from typing import NamedTuple

import numpy as np

from shared_core.recall.groups import distinct, grouped
from shared_core.recall.index import PLACE_SHIFT, Index, Integers, Postings, joined
from shared_core.recall.matches import LONGEST_STRETCH, Matched, Scores
from shared_core.recall.query import LIKING, PERSONAL, Query
from shared_core.recall.reader import Reader
from shared_core.text.index.postings import LISTED_TOGETHER, passages_term
from shared_core.text.index.traits import MACHINE

_OF_PEOPLE, _OF_MACHINES = 400, 150
_SEEDS = 30
"""How many of the best messages have their neighbours made candidates, whatever their words."""
_STEPS = np.array([-2, -1, 0, 1, 2])
_WHOLE_STRETCHES = 2
_STATEMENTS = 600
"""How many of the newest personal statements, and of the newest likings, are always candidates."""
_DATED = 200


class Evidence(NamedTuple):
    """Everything that ranking needs for one query: the index, the query, and its matches of each kind."""

    found: Index
    query: Query
    matched: Matched
    speakers: Integers
    """The places of the messages whose speaker the query names."""
    days: Scores
    """A weight, by place, for the messages dated at or just after a time that the query names."""
    meaning: Scores | None
    """How close each passage is to the query in meaning, by key. None without embeddings."""


def candidates(reader: Reader, evidence: Evidence, tokens: int) -> Postings:
    """The passages to score, sorted by key. More are picked for a block of more `tokens`."""
    index, _, matched, _, days, meaning = evidence
    scale = max(1, tokens // 3000)
    machine = matched.postings.traits & MACHINE > 0
    parts = []
    for among, most in ((~machine, _OF_PEOPLE), (machine, _OF_MACHINES)):
        own = Scores(np.flatnonzero(among), matched.passages.values[among])
        parts.append(matched.postings.where(own.best(most * scale)))
    for key in (PERSONAL, LIKING):
        found = index.postings([key])[0]
        parts.append(Postings(found.keys[-_STATEMENTS * scale :], found.codes[-_STATEMENTS * scale :]))
    seeds = [matched.people.best(_SEEDS * scale), matched.messages.best(_SEEDS // 3)]
    if meaning is not None:
        seeds.append(meaning.best(_OF_PEOPLE // 4) >> PLACE_SHIFT)
    near = [
        (np.concatenate(seeds)[:, None] + _STEPS).ravel(),
        (matched.stretches.best(_WHOLE_STRETCHES * scale)[:, None] + np.arange(LONGEST_STRETCH)).ravel(),
        days.best(_DATED * scale),
    ]
    found = joined([*parts, passages_at(reader, index, np.concatenate(near))])
    return found.where(grouped(found.keys).first)


def passages_at(reader: Reader, index: Index, places: Integers) -> Postings:
    """The passages that the index lists for these messages."""
    places = distinct(places[(places > 0) & (places <= index.size)])
    lists = set((index.seqs(places) // LISTED_TOGETHER * LISTED_TOGETHER).tolist())
    terms = sorted(set(map(passages_term, lists)))
    return reader.widened(index, terms).postings(terms, places)[0]
