"""How much of the ranking is worth its tokens: none, the few best matches, or all that fits."""

from itertools import islice

from shared_core.recall.bm25 import Match
from shared_core.recall.choice import is_rare
from shared_core.recall.index import Index, code_at
from shared_core.recall.query import Query

RIVAL = 0.33
"""A match with less than this share of the best one's score is far weaker."""
MOST_RIVALS = 3
_STEPS = (1, -1, 2, -2)
"""From a match to where its answer or its question may be, likeliest first."""
_EXAMINED = 10
_WORDS_A_MATCH = 3
"""One common word is a match only for a query of no more words than this."""


def focus(index: Index, query: Query, by_words: Match, matched: Match) -> list[int] | None:
    """The only matches that are worth quoting, best first; None if the answer may be anywhere.

    `matched` is `by_words` with meaning added, and a match by meaning has passed a test of its own.
    """
    if any(map(index.postings, query.days)):
        return None
    names = {key for key, name in query.speakers.items() if index.postings(name)}
    words = query.telling - names
    if not words:
        return None if names else []

    def shared(place: int) -> list[int]:
        return [key for key in words if code_at(index.postings(key), place) is not None]

    least = RIVAL * next(iter(matched.scores.values()), 0.0)
    rivals = [place for place, score in islice(matched.scores.items(), MOST_RIVALS + 1) if score >= least]
    few = len(rivals) <= MOST_RIVALS
    if names:
        # What a person is like is told all over a chat, so only a close match settles it.
        return rivals if few and rivals and 2 * len(shared(rivals[0])) >= max(4, len(words)) else None
    if matched is by_words:
        enough = 1 if len(words) <= _WORDS_A_MATCH else 2
        best = list(islice(by_words.scores, _EXAMINED))
        if all(len(shared(place)) < enough for place in best):
            return [place for place in best if any(is_rare(index, key) for key in shared(place))][
                :MOST_RIVALS
            ]
    return rivals if few else None


def around(index: Index, places: list[int]) -> list[int]:
    return [place + step for step in _STEPS for place in places if place + step in index.sitting(place)]
