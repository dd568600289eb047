"""From matching words to likely answers: neighbours, sittings, speakers and dates."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import islice

from shared_core.recall.bm25 import Match, best
from shared_core.recall.index import LONGEST_SITTING, Index, code_at, stretch
from shared_core.recall.query import ASKS, WHEN, Query

SEEDS = 60
"""The best matches, which lend score to the messages around them."""
BEFORE_2, BEFORE_1, AFTER_1, AFTER_2 = 0.3, 0.3, 0.3, 0.35
ANSWER = 0.7
"""In place of `AFTER_1` when the match is a question: its answer often shares no word with the query."""
QUESTION = 0.9
SITTING_WEIGHT = 0.5
SITTING_K1 = 1.2
MOST_SITTINGS = 20
WHOLE_SITTINGS = 2
"""Every message of the best sittings is a candidate, whatever its words."""
DAY_WEIGHT = 1.0
MOST_DATED = 150
OTHER_SPEAKER = 0.45
TIME_WEIGHT = 1.4
OPENING = 1.2
"""News is told in a sitting's first two messages."""
MEANING_WEIGHT = 1.0
"""Of the closest message by meaning, where the best by words has 1."""


def fused(matched: Match, meant: dict[int, float]) -> Match:
    """`matched`, with each place's closeness in meaning added."""
    if not meant:
        return matched
    top = max(matched.scores.values(), default=1.0)
    scores = {place: score / top for place, score in matched.scores.items()}
    for place, closeness in meant.items():
        scores[place] = scores.get(place, 0.0) + MEANING_WEIGHT * closeness
    return Match(best(scores, len(scores)), matched.weights)


def rank(index: Index, query: Query, matched: Match, limit: int) -> dict[int, float]:
    """The places that are likeliest to answer `query`, best first."""
    top = max(matched.scores.values(), default=1.0)
    scores = {place: score / top for place, score in matched.scores.items()}
    _lend_to_neighbours(index, scores)
    _add_days(index, query, scores)
    _add_sittings(index, matched, scores)
    _prefer_speakers(index, query, scores)
    if query.about_time:
        for place in _among(index.postings(WHEN), scores):
            scores[place] *= TIME_WEIGHT
    return best(scores, limit)


def rank_hits(index: Index, query: Query, matched: Match, limit: int) -> dict[int, float]:
    """The places that match `query` themselves, best first."""
    top = max(matched.scores.values(), default=1.0)
    scores = {place: score / top for place, score in matched.scores.items()}
    _add_days(index, query, scores)
    _prefer_speakers(index, query, scores)
    return best(scores, limit)


def _lend_to_neighbours(index: Index, scores: dict[int, float]) -> None:
    questions, sitting = index.postings(ASKS), range(0)
    for place, score in sorted(islice(scores.items(), SEEDS)):
        if place not in sitting:
            sitting = index.sitting(place)
        following = AFTER_1
        if code_at(questions, place) is not None:
            following = ANSWER
            scores[place] -= score * (1 - QUESTION)
        for step, share in ((-2, BEFORE_2), (-1, BEFORE_1), (1, following), (2, AFTER_2)):
            if (near := place + step) in sitting:
                scores[near] = scores.get(near, 0.0) + share * score


def _prefer_speakers(index: Index, query: Query, scores: dict[int, float]) -> None:
    named = [postings for key in query.speakers.values() if (postings := index.postings(key))]
    if named:
        for place in scores.keys() - {p for postings in named for p in _among(postings, scores)}:
            scores[place] *= OTHER_SPEAKER


def _add_days(index: Index, query: Query, scores: dict[int, float]) -> None:
    room = MOST_DATED
    for key, weight in query.days.items():
        if postings := index.postings(key):
            # A day may hold any number of messages, so only its last ones come in on the date alone.
            unmatched = [posting >> 8 for posting in postings[max(0, len(postings) - room) :]]
            room -= len(unmatched)
            for place in {*unmatched, *_among(postings, scores)}:
                scores[place] = scores.get(place, 0.0) + DAY_WEIGHT * weight


def _add_sittings(index: Index, matched: Match, scores: dict[int, float]) -> None:
    terms = [
        (postings, weight) for key, weight in matched.weights.items() if (postings := index.postings(key))
    ]
    members: dict[range, list[int]] = {}
    part_of, part = {}, range(0)
    for place in sorted(scores):
        if place not in part:
            part = stretch(index.sitting(place), place)
            members[part] = []
        members[part].append(place)
        part_of[place] = part
    likely = dict.fromkeys(part_of[place] for place in best(scores, SEEDS))
    totals = {part: _sitting_score(part, terms) for part in islice(likely, MOST_SITTINGS)}
    top = max(totals.values(), default=0.0) or 1.0
    for n, part in enumerate(sorted(totals, key=totals.__getitem__, reverse=True)):
        gain = SITTING_WEIGHT * totals[part] / top
        # A stretch of a chat that has no pauses is about no one thing.
        whole = n < WHOLE_SITTINGS and gain and len(index.sitting(part.start)) <= LONGEST_SITTING
        for place in part if whole else members[part]:
            scores[place] = scores.get(place, 0.0) + gain
        for place in part[:2]:
            if place in scores:
                scores[place] *= OPENING


def _sitting_score(part: range, terms: list[tuple[Sequence[int], float]]) -> float:
    low, high, total = part.start << 8, part.stop << 8, 0.0
    for postings, weight in terms:
        count = bisect_left(postings, high) - bisect_left(postings, low)
        total += weight * count / (count + SITTING_K1)
    return total


def _among(postings: Sequence[int], places: dict[int, float]) -> Iterable[int]:
    """Those of `places` that have a posting."""
    if len(postings) < 8 * len(places):
        return [place for posting in postings if (place := posting >> 8) in places]
    return [place for place in places if code_at(postings, place) is not None]
