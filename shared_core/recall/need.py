"""How much a message is worth recalling for: the whole share, a little, or nothing."""

import math
from typing import NamedTuple

from shared_core.recall.candidates import Evidence

_BRIEF = 14
"""Telling words. A request with more brings its own context."""
_FOR_A_LONG_REQUEST, _FOR_A_REMARK = 400, 200
"""Tokens."""
_ANY, _LIKELY, _SURE = -math.inf, -7.5, -4.5


class Need(NamedTuple):
    tokens: int
    least: float
    """The lowest score that is worth its tokens."""


def need_of(evidence: Evidence, *, asked: bool, ordinary: int, most: int) -> Need:
    """For a question or a request. `ordinary` is the room that there is with nothing shortened for it."""
    query = evidence.query
    about_a_speaker = len(evidence.speakers) > 0 and not query.addresses_someone
    if asked or query.looks_back or about_a_speaker:
        # A question about what the assistant said may be about its last reply, which must then stay whole.
        return Need(ordinary if query.about_replies and not asked else most, _ANY)
    if query.telling <= _BRIEF:
        return Need(ordinary, _LIKELY)
    return Need(min(ordinary, max(_FOR_A_LONG_REQUEST, ordinary // 8)), _SURE)


def need_of_remark(ordinary: int) -> Need:
    """A message that asks for nothing gets only what it is clearly about."""
    return Need(min(ordinary, _FOR_A_REMARK), _LIKELY)
