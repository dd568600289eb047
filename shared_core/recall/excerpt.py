"""The part of a long text that a query is about."""

import re
from collections.abc import Mapping

from shared_core.counters.base import TokenCounter
from shared_core.text.index.postings import term
from shared_core.text.index.words import index_words

CUT = "[…]"
_PIECE = re.compile(r".{1,240}?(?:[.!?]\s+|[。！？\n]|\Z)|.{1,240}[\s,]|.{1,240}", re.DOTALL)


def passage(text: str, weights: Mapping[int, float], tokens: int, counter: TokenCounter) -> str:
    """The best sentence of `text` with those around it, within `tokens`; "" if none fits."""
    pieces = _PIECE.findall(text)
    scores = [_score(piece, weights) for piece in pieces]
    first = last = scores.index(max(scores))
    room = tokens - 2 * counter.text(f" {CUT}") - counter.text(pieces[first])
    if room < 0:
        return ""
    while sides := [n for n in (last + 1, first - 1) if 0 <= n < len(pieces)]:
        # What follows a match explains it more often than what comes before, so it gets twice the room.
        middle = scores.index(max(scores[first : last + 1]), first)
        n = max(sides, key=lambda n: (scores[n], middle - n if n > middle else 2 * (n - middle)))
        room -= counter.text(pieces[n])
        if room < 0:
            break
        first, last = min(first, n), max(last, n)
    body = "".join(pieces[first : last + 1]).strip()
    return f"{CUT} " * (first > 0) + body + f" {CUT}" * (last < len(pieces) - 1)


def _score(piece: str, weights: Mapping[int, float]) -> float:
    return sum(weights.get(term(word), 0.0) for word in dict.fromkeys(index_words(piece)))
