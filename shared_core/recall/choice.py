"""Which matches are worth their tokens, and which later messages must come with them."""

from bisect import bisect_left
from collections.abc import Collection

from shared_core.recall.bm25 import Match, rarity
from shared_core.recall.index import Index, code_at
from shared_core.recall.query import CORRECTS, Query

MOST_STRONG = 3
RARE = 4
"""A word in no more messages than this, or than one in 500, names one thing."""
_MOST_CORRECTIONS = 2
_REPLY_REACH = 2  # messages


def strong_matches(index: Index, query: Query, matched: Match) -> list[int]:
    """The places that a message which asks for nothing is clearly about."""
    named = [
        posting >> 8
        for key in query.words
        if key in query.exact and _is_rare(index, key)
        for posting in reversed(index.postings(key))
    ]
    unique, whole = rarity(1, max(1, index.size)), sum(matched.weights.values())
    enough = max(0.6 * unique, min(0.6 * whole, max(2 * unique, 0.3 * whole)))
    close = [place for place, score in matched.scores.items() if score >= enough]
    return list(dict.fromkeys(named + close))[:MOST_STRONG]


def may_be_corrected(index: Index, place: int) -> bool:
    corrections = index.postings(CORRECTS)
    return bool(corrections) and corrections[-1] >> 8 > place


def corrections_of(index: Index, place: int, terms: Collection[int]) -> list[int]:
    """The newest corrections that follow `place` closely, or share one of its rare `terms`."""
    corrections = index.postings(CORRECTS)
    sitting = index.sitting(place)
    later = {near for near in range(place + 1, place + _REPLY_REACH + 1) if near in sitting}
    for key in terms:
        if _is_rare(index, key):
            postings = index.postings(key)
            later.update(posting >> 8 for posting in postings[bisect_left(postings, place + 1 << 8) :])
    found = [near for near in sorted(later, reverse=True) if code_at(corrections, near) is not None]
    return found[:_MOST_CORRECTIONS]


def _is_rare(index: Index, key: int) -> bool:
    return len(index.postings(key)) <= max(RARE, index.size // 500)
