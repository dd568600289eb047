"""Where a conversation changes its subject, by the words that neighbouring turns share."""

import math
from collections import Counter
from collections.abc import Sequence

from shared_core.text.index.words import index_words

BLOCK = 3
"""How many turns on each side of a possible boundary are compared."""
_READ = 4000
_CLEARLY = 0.8
"""A boundary is a change of topic if its word overlap is below this share of the candidates' average."""


def change_of_topic(turns: Sequence[str], places: Sequence[int], usual: int) -> int:
    """Of the candidate indexes `places`, that of the turn that most clearly opens a topic; else `usual`."""
    bags = [set(index_words(turn[:_READ])) for turn in turns]
    spread = Counter(word for bag in bags for word in bag)
    # Greetings and stock phrases are in every turn, and join no two of them.
    weights = {word: math.log((len(bags) + 1) / count) for word, count in spread.items()}

    def cohesion(place: int) -> float:
        before, after = (
            Counter(word for bag in side for word in sorted(bag))
            for side in (bags[max(0, place - BLOCK) : place], bags[place : place + BLOCK])
        )
        size = math.prod(math.hypot(*(n * weights[w] for w, n in side.items())) for side in (before, after))
        return sum(n * after[w] * weights[w] ** 2 for w, n in before.items()) / size if size else 0.0

    scores = {place: cohesion(place) for place in places}
    best = min(places, key=lambda place: (scores[place], abs(place - usual)), default=usual)
    return best if scores and scores[best] < _CLEARLY * sum(scores.values()) / len(scores) else usual
