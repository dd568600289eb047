"""Fills the recalled block with ranked passages, each with its context and its corrections."""

from collections.abc import Callable

import numpy as np

from shared_core.recall.block import Block
from shared_core.recall.corrections import corrections
from shared_core.recall.index import Numbers, Postings
from shared_core.recall.quotes import Quote, Quoter
from shared_core.text.index import traits

_BEST_STATEMENTS = 3
"""This many of the best passages always come with their corrections and answers."""
_ROUNDS = 4


def fill(
    block: Block,
    quoter: Quoter,
    found: Postings,
    scores: Numbers,
    is_shown: Callable[[Quote], bool],
    *,
    to_the_brim: bool,
) -> None:
    """Offer the passages `found`, which are sorted best first, to `block` until it is full.

    Each round reads about as many as still fit. Without `to_the_brim`, no round starts once the block is two
    thirds full.
    """
    start, sizes, spare = 0, np.cumsum(found.tokens), 0 if to_the_brim else block.room // 3
    for _ in range(_ROUNDS):
        if block.full or block.room < spare or start == len(sizes):
            return
        stop = min(len(sizes), int(sizes.searchsorted(sizes[start] + block.room)) + 4)
        batch, offers = found.where(np.arange(start, stop)), []
        quoter.read(batch.places.tolist())
        for key, own, score in zip(
            batch.keys.tolist(), batch.traits.tolist(), scores[start:stop].tolist(), strict=True
        ):
            if (quote := quoter.quote(key)) and is_shown(quote):
                block.leave_out(quote)
            elif quote and not block.repeats(quote):
                offers.append((quote, own, score))
        statements = [
            quote
            for n, (quote, own, _) in enumerate(offers, start)
            if not own & traits.MACHINE and (n < _BEST_STATEMENTS or own >> traits.PERSONAL_SHIFT)
        ]
        changes = corrections(quoter, statements, found)
        for n, (quote, own, score) in enumerate(offers, start):
            if not (block.full or block.repeats(quote)):
                answer = quoter.answer(quote, own) if n < _BEST_STATEMENTS else ()
                later = [*answer, *changes.get(quote.key, ())]
                beside = [other for other in (*quoter.context(quote, own), *later) if not is_shown(other)]
                block.offer([quote, *beside], score)
        start = stop
