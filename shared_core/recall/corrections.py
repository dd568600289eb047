"""Finds the later passages that may change what a person said, and that must be quoted with it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shared_core.recall.groups import grouped
from shared_core.recall.index import PLACE_SHIFT, Index, Integers, Numbers, Postings
from shared_core.recall.matches import rarity
from shared_core.recall.quotes import Quote, Quoter
from shared_core.recall.reader import Reader
from shared_core.recall.related_words import related
from shared_core.runtime.memo import memo
from shared_core.text.index import traits
from shared_core.text.index.marks import corrects
from shared_core.text.index.postings import terms_in

_MOST = 2
"""The most direct corrections that are quoted with one statement."""
_LONGEST_CHAIN = 3
_SHORT = 7
"""A statement of at most this many words is taken to have one subject."""
_ENOUGH_IF_SHORT, _ENOUGH = 0.5, 2.0
"""The least total weight of shared words that links two passages. A unique word weighs 1."""
_RARE = 3
"""A word is rare if it occurs in at most this many passages that people wrote."""
_REPLY_REACH = 2
_NEWEST = 6
"""For each word, how many of its newest passages are considered as corrections."""
_corrects = memo(64)(corrects)


class _Later(NamedTuple):
    """People's passages that could change another, once for each word by which they were found."""

    words: Integers
    """The index of the word among those looked up, in rising order."""
    keys: Integers
    changes: NDArray[np.bool_]
    """Whether the passage is worded as a change. If not, it is a statement with a rare word."""
    worth: Numbers
    """The word's weight: the rarer, the nearer to 1."""


def corrections(quoter: Quoter, statements: Sequence[Quote], near: Postings) -> dict[int, list[Quote]]:
    """Map each statement's key to its writer's later corrections, and the corrections of those in turn.

    `near` are passages already loaded from the index, in which a correction that follows at once is sought.
    """
    direct: dict[int, list[Quote]] = {}
    waiting = statements
    for _ in range(_LONGEST_CHAIN):
        if not waiting:
            break
        keys = _changes(quoter.reader, quoter.index, waiting, near)
        quoter.read(key >> PLACE_SHIFT for own in keys.values() for key in own)
        found: dict[int, Quote] = {}
        for quote in waiting:
            own = direct[quote.key] = []
            for later in map(quoter.quote, keys.get(quote.key, ())):
                if later and _same_writer(later, quote):
                    own.append(later)
                    found[later.key] = later
        waiting = [quote for key, quote in found.items() if key not in direct and _corrects(quote.text)]
    return {quote.key: _chain(direct, quote) for quote in statements if direct[quote.key]}


def _chain(direct: Mapping[int, list[Quote]], statement: Quote) -> list[Quote]:
    chain = {quote.key: quote for quote in direct[statement.key]}
    for _ in range(_LONGEST_CHAIN - 1):
        for key, last in list(chain.items()):
            if direct.get(key) and _corrects(last.text):
                chain.update((quote.key, quote) for quote in direct[key])
    return list(chain.values())


def _same_writer(first: Quote, second: Quote) -> bool:
    return (first.message.role, first.message.name) == (second.message.role, second.message.name)


def _changes(
    reader: Reader, index: Index, statements: Sequence[Quote], near: Postings
) -> dict[int, list[int]]:
    """Map each statement's key to the keys of the passages that may change it.

    That is a passage which is worded as a change, and follows at once or shares enough words; or any that
    shares a rare word with a short statement.
    """
    words, are_short = zip(*[_words(quote.text) for quote in statements], strict=True)
    terms, _, positions = grouped(np.concatenate(words))
    later = _later(reader, index, terms.tolist())
    places, short = np.array([quote.place for quote in statements]), np.array(are_short)

    # A tie links a statement to a later passage. Closeness and each shared word add to its strength.
    replies = near.keys[near.traits & traits.CHANGE > 0]
    gaps = (replies >> PLACE_SHIFT) - places[:, None]
    replied, reply = ((gaps > 0) & (gaps <= _REPLY_REACH)).nonzero()
    word, row = _pairs(positions, later.words)
    owner = np.arange(len(words)).repeat(list(map(len, words)))[word]
    keys, changes, of_short = later.keys[row], later.changes[row], short[owner]
    worth = later.worth[row] * (1 + (changes & of_short))
    tied = (keys >> PLACE_SHIFT > places[owner]) & (changes | of_short)

    owners = np.concatenate([replied, owner[tied]])
    others, _, other = grouped(np.concatenate([replies[reply], keys[tied]]))
    ties, _, tie = grouped(owners * len(others) + other)
    strengths = np.bincount(tie, np.concatenate([np.ones(len(reply)), worth[tied]]), len(ties))
    owners, other = np.divmod(ties, max(1, len(others)))
    order = np.lexsort((other, strengths))[::-1]
    order = order[strengths[order] >= np.where(short[owners[order]], _ENOUGH_IF_SHORT, _ENOUGH)]
    found: dict[int, list[int]] = {}
    for n, key in zip(owners[order].tolist(), others[other[order]].tolist(), strict=True):
        found.setdefault(statements[n].key, []).append(key)
    return {key: best[:_MOST] for key, best in found.items()}


@memo(192)
def _words(statement: str) -> tuple[Integers, bool]:
    """The sorted terms by which a change to `statement` is found, and whether the statement is short."""
    own = terms_in(statement)
    short = len(own) <= _SHORT
    return np.array(sorted(own | related(own) if short else own), np.int64), short


def _pairs(left: Integers, right: Integers) -> tuple[Integers, Integers]:
    """Every pair of indexes with `left[i] == right[j]`, as two arrays. `right` is sorted."""
    starts = right.searchsorted(left)
    counts = right.searchsorted(left, "right") - starts
    firsts = np.arange(len(left)).repeat(counts)
    return firsts, np.arange(len(firsts)) + (starts + counts - counts.cumsum())[firsts]


def _later(reader: Reader, index: Index, terms: Sequence[int]) -> _Later:
    found, words = reader.widened(index, terms).postings(terms)
    own = found.traits
    people = own & (traits.MACHINE | traits.FRAMED) == 0
    spread = np.bincount(words[people], minlength=len(terms))
    changes = own & traits.CHANGE > 0
    chosen = (people & (changes | (own & traits.ASKS == 0) & (spread <= _RARE)[words])).nonzero()[0]
    words = words[chosen]
    newest = words.searchsorted(words, "right") - np.arange(len(words)) <= _NEWEST
    chosen, words, size = chosen[newest], words[newest], max(index.size, 2)
    spreads, rarest = spread[words].tolist(), rarity(1, size)
    worth = {count: rarity(min(count, size), size) / rarest for count in set(spreads)}
    return _Later(words, found.keys[chosen], changes[chosen], np.array([*map(worth.get, spreads)]))
