"""Finds the later passages that may change what a person said, and that must be quoted with it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from shared_core.recall.index import PLACE_SHIFT, Index, Postings
from shared_core.recall.matches import rarity
from shared_core.recall.quotes import Quote, Quoter
from shared_core.recall.reader import Reader
from shared_core.recall.related_words import related
from shared_core.text.index import traits
from shared_core.text.index.marks import corrects
from shared_core.text.index.postings import term
from shared_core.text.index.words import index_words

_MOST = 2
"""For one statement."""
_LONGEST_CHAIN = 3
_SHORT = 7
"""Words of a statement that has one subject."""
_ENOUGH_IF_SHORT, _ENOUGH = 0.5, 2.0
"""The worth of the shared words, where one that occurs nowhere else is worth 1."""
_RARE = 3
"""A word in no more of people's passages than this names one thing."""
_REPLY_REACH = 2
_NEWEST = 6
"""Of a word's passages that could change another."""


class _Later(NamedTuple):
    key: int
    changes: bool
    """Whether it is worded as a change. If not, it is a statement with a rare word."""
    worth: float
    """Of the word by which it was found."""


def corrections(quoter: Quoter, statements: Sequence[Quote], near: Postings) -> dict[int, list[Quote]]:
    """By the key of each statement, its writer's changes to it, and the corrections of those in turn.

    `near` are passages whose traits are known.
    """
    direct: dict[int, list[Quote]] = {}
    waiting = statements
    for _ in range(_LONGEST_CHAIN):
        if not waiting:
            break
        keys = _changes(quoter.reader, quoter.index, waiting, near)
        quoter.read(key >> PLACE_SHIFT for own in keys.values() for key in own)
        for quote in waiting:
            direct[quote.key] = [
                q for q in map(quoter.quote, keys[quote.key]) if q and _same_writer(q, quote)
            ]
        found = {later.key: later for quote in waiting for later in direct[quote.key]}
        waiting = [quote for key, quote in found.items() if key not in direct and corrects(quote.text)]
    return {quote.key: _chain(direct, quote) for quote in statements}


def _chain(direct: Mapping[int, list[Quote]], statement: Quote) -> list[Quote]:
    chain = {quote.key: quote for quote in direct[statement.key]}
    for _ in range(_LONGEST_CHAIN - 1):
        chain |= {q.key: q for key, last in chain.items() if corrects(last.text) for q in direct.get(key, ())}
    return list(chain.values())


def _same_writer(first: Quote, second: Quote) -> bool:
    return (first.message.role, first.message.name) == (second.message.role, second.message.name)


def _changes(
    reader: Reader, index: Index, statements: Sequence[Quote], near: Postings
) -> dict[int, list[int]]:
    """By the key of each statement, the keys of what changes it.

    That is a passage which is worded as a change, and follows at once or shares enough words; or any that
    shares a rare word with a short statement.
    """
    words = {quote.key: {term(word) for word in index_words(quote.text)} for quote in statements}
    wider = {key: own | related(own) if len(own) <= _SHORT else own for key, own in words.items()}
    terms = sorted(set().union(*wider.values()))
    later = _later(reader.widened(index, terms), terms)
    replies = near.keys[near.traits & traits.CHANGE > 0].tolist()
    found = {}
    for key, own in words.items():
        place, short = key >> PLACE_SHIFT, len(own) <= _SHORT
        strengths = {reply: 1.0 for reply in replies if 0 < (reply >> PLACE_SHIFT) - place <= _REPLY_REACH}
        for word in sorted(later.keys() & wider[key]):
            for other, changes, worth in later[word]:
                if other >> PLACE_SHIFT > place and (changes or short):
                    strengths[other] = strengths.get(other, 0.0) + worth * (1 + changes * short)
        enough = _ENOUGH_IF_SHORT if short else _ENOUGH
        best = sorted((k for k in strengths if strengths[k] >= enough), key=lambda k: (-strengths[k], -k))
        found[key] = best[:_MOST]
    return found


def _later(index: Index, terms: Sequence[int]) -> Mapping[int, list[_Later]]:
    """By term, people's passages that could change another."""
    found, positions = index.postings(terms)
    people = found.traits & (traits.MACHINE | traits.FRAMED) == 0
    found, positions = found.where(people), positions[people]
    spread = np.bincount(positions, minlength=len(terms))[positions]
    changes = found.traits & traits.CHANGE > 0
    chosen = np.flatnonzero(changes | (found.traits & traits.ASKS == 0) & (spread <= _RARE))
    later: dict[int, list[_Later]] = {}
    size = max(index.size, 2)
    rows = zip(*(column[chosen].tolist() for column in (positions, found.keys, changes, spread)), strict=True)
    for position, key, change, count in rows:
        worth = rarity(min(count, size), size) / rarity(1, size)
        later.setdefault(terms[position], []).append(_Later(key, change, worth))
    return {key: passages[-_NEWEST:] for key, passages in later.items()}
