"""How well each message's own words match a query."""

import math
from functools import cache
from typing import NamedTuple

from shared_core.recall.index import Index, code_at
from shared_core.recall.query import Query
from shared_core.text.index.postings import frequency, length_of

K1 = 1.2
B = 0.5
NAME_WEIGHT = 0.05
"""A speaker's name in a message is mostly the other speaker's greeting."""
CANDIDATES = 80
POSTINGS_A_CANDIDATE = 6
"""Read in full, rarest terms first, and more in a long history. Commoner terms only add to the best."""


class Match(NamedTuple):
    scores: dict[int, float]
    """The best places, best first."""
    weights: dict[int, float]
    """What each of the query's words is worth, whether or not it occurs."""


def rarity(count: int, size: int) -> float:
    return math.log(1 + (size - count + 0.5) / (count + 0.5))


def match(index: Index, query: Query, limit: int = CANDIDATES) -> Match:
    weights = {}
    for key, weight in query.words.items():
        is_name = key in query.speakers and index.postings(query.speakers[key])
        weights[key] = weight * rarity(len(index.postings(key)), index.size) * (NAME_WEIGHT if is_name else 1)
    present = sorted(filter(index.postings, weights), key=lambda key: len(index.postings(key)))
    if not present:
        return Match({}, weights)
    lengths = sorted(posting & 63 for key in present for posting in index.postings(key)[-16:])
    table = _table(lengths[len(lengths) // 2])

    scores: dict[int, float] = {}
    room = max(POSTINGS_A_CANDIDATE * limit, min(index.size // 8, 4 * POSTINGS_A_CANDIDATE * limit))
    score_of, newest, unread = scores.get, limit // 8 + 1, []
    for key in present:
        postings, weight = index.postings(key), weights[key]
        if len(postings) > max(room, newest):
            postings = postings[-max(room, newest) :]
            unread.append((key, postings[0] >> 8))
        room -= len(postings)
        for posting in postings:
            place = posting >> 8
            scores[place] = score_of(place, 0.0) + weight * table[posting & 255]

    scores = best(scores, limit)
    for key, read_from in unread:
        postings, weight = index.postings(key), weights[key]
        for place in scores:
            if place < read_from and (code := code_at(postings, place)) is not None:
                scores[place] += weight * table[code]
    return Match(best(scores, limit) if unread else scores, weights)


def best(scores: dict[int, float], limit: int) -> dict[int, float]:
    """The highest `scores`, best first; of equals, the newest."""
    places = sorted(scores, reverse=True)
    places.sort(key=scores.__getitem__, reverse=True)
    return {place: scores[place] for place in places[:limit]}


@cache
def _table(usual: int) -> tuple[float, ...]:
    """BM25's factor for each low byte of a posting, given the length code of a usual message."""
    pivot = max(1.0, length_of(usual))
    return tuple(
        frequency(code) * (K1 + 1) / (frequency(code) + K1 * (1 - B + B * length_of(code) / pivot))
        for code in range(256)
    )
