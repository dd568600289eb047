"""How much a message is worth recalling for: the whole share, a little, or nothing."""

import math
from typing import NamedTuple

import numpy as np

from shared_core.recall.candidates import Evidence

_BRIEF = 14
"""Telling words. A request with more brings its own context."""
_VAGUE = 4
"""Telling words. A question with so few does not say which reply it means."""
_CLOSE = 0.8
"""Of the best message's match."""
_FOR_A_BRIEF_REQUEST, _FOR_A_LONG_REQUEST, _FOR_A_REMARK = 800, 400, 200
"""Tokens."""
_LARGE_SHARE = 3000
"""Tokens of a share that has room for passages which promise little."""
_ANY, POSSIBLE, _LIKELY, _SURE = -math.inf, -7.5, -5.5, -4.5


class Need(NamedTuple):
    tokens: int
    least: float
    """The lowest score that is worth its tokens."""
    to_the_brim: bool = False
    """Whether the last tokens are worth another search."""


def need_of(evidence: Evidence, *, asked: bool, ordinary: int, most: int) -> Need:
    """For a question or a request. `ordinary` is the room that there is with nothing shortened for it."""
    query = evidence.query
    about_a_speaker = len(evidence.speakers) > 0 and not query.addresses_someone
    if asked or query.looks_back or about_a_speaker:
        return Need(ordinary if _about_last_reply(evidence) and not asked else most, _ANY, to_the_brim=True)
    if query.telling <= _BRIEF:
        least = POSSIBLE if ordinary > _LARGE_SHARE else _LIKELY
        return Need(min(ordinary, max(_FOR_A_BRIEF_REQUEST, ordinary * 2 // 5)), least)
    return Need(min(ordinary, max(_FOR_A_LONG_REQUEST, ordinary // 8)), _SURE)


def need_of_remark(ordinary: int) -> Need:
    """A message that asks for nothing gets only what it is clearly about."""
    return Need(min(ordinary, _FOR_A_REMARK), POSSIBLE)


def _about_last_reply(evidence: Evidence) -> bool:
    """Whether it may be about the assistant's last reply, which must then stay whole."""
    query, last = evidence.query, np.array([evidence.found.size])
    return query.about_replies and (
        query.telling <= _VAGUE or evidence.matched.messages.at(last)[0] >= _CLOSE
    )
