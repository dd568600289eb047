"""Decides from a message's wording how many tokens recall may spend on it, and how good a match must be."""

import math
from typing import NamedTuple

import numpy as np

from shared_core.recall.candidates import Evidence

_BRIEF = 14
"""A request with more content words than this brings its own context."""
_VAGUE = 4
"""A question with at most this many content words does not say which reply it means."""
_CLOSE = 0.8
"""The last reply may be what a query means if it scores this share of the best message's score."""
_FOR_A_BRIEF_REQUEST, _FOR_A_LONG_REQUEST, _FOR_A_REMARK = 800, 400, 200
"""The tokens that recall may spend on each kind of message. A request gets more if the budget is large."""
_LARGE_SHARE = 3000
"""With more tokens than this for recall, weaker matches are quoted too."""
_ANY, POSSIBLE, _LIKELY, _SURE = -math.inf, -7.5, -5.5, -4.5


class Need(NamedTuple):
    """How much to recall for one message: a token limit and a minimum score."""

    tokens: int
    least: float
    """The lowest score that is worth its tokens."""
    to_the_brim: bool = False
    """Whether to keep reading candidates until the block is full, and not stop at two thirds."""


def need_of(evidence: Evidence, *, asked: bool, ordinary: int, most: int) -> Need:
    """How much to recall for a question or a request.

    `ordinary` is the room that is free without shortening other messages, and `most` is the upper limit.
    `asked` treats the query as one about the past, whatever its wording.
    """
    query = evidence.query
    about_a_speaker = len(evidence.speakers) > 0 and not query.addresses_someone
    if asked or query.looks_back or about_a_speaker:
        return Need(ordinary if _about_last_reply(evidence) and not asked else most, _ANY, to_the_brim=True)
    if query.telling <= _BRIEF:
        least = POSSIBLE if ordinary > _LARGE_SHARE else _LIKELY
        return Need(min(ordinary, max(_FOR_A_BRIEF_REQUEST, ordinary * 2 // 5)), least)
    return Need(min(ordinary, max(_FOR_A_LONG_REQUEST, ordinary // 8)), _SURE)


def need_of_remark(ordinary: int) -> Need:
    """How much to recall for a message that asks for nothing: a few tokens, for clear matches only."""
    return Need(min(ordinary, _FOR_A_REMARK), POSSIBLE)


def _about_last_reply(evidence: Evidence) -> bool:
    """Whether the query may be about the assistant's last reply, which must then stay whole."""
    query, last = evidence.query, np.array([evidence.found.size])
    return query.about_replies and (
        query.telling <= _VAGUE or evidence.matched.messages.at(last)[0] >= _CLOSE
    )
