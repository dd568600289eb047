"""Which matches are worth their tokens when nothing was asked."""

from shared_core.recall.bm25 import Match, rarity
from shared_core.recall.index import Index
from shared_core.recall.query import Query

MOST_STRONG = 3
RARE = 4
"""A word in no more messages than this, or than one in 500, names one thing."""


def strong_matches(index: Index, query: Query, matched: Match) -> list[int]:
    """The places that a message which asks for nothing is clearly about."""
    named = [
        posting >> 8
        for key in query.words
        if key in query.exact and is_rare(index, key)
        for posting in reversed(index.postings(key))
    ]
    unique, whole = rarity(1, max(1, index.size)), sum(matched.weights.values())
    enough = max(0.6 * unique, min(0.6 * whole, max(2 * unique, 0.3 * whole)))
    close = [place for place, score in matched.scores.items() if score >= enough]
    return list(dict.fromkeys(named + close))[:MOST_STRONG]


def is_rare(index: Index, key: int) -> bool:
    return len(index.postings(key)) <= max(RARE, index.size // 500)
