"""Limits counted in messages and turns, combined from the policy and the strategy."""

from typing import NamedTuple

from shared_core.strategies import SlidingWindow, Strategy
from shared_core.strategies.base import Keeps


class Counts(NamedTuple):
    """Limits in messages and turns. System messages and pins are not counted."""

    wanted: int = 0
    """How many of the newest messages a compaction keeps, if they fit."""
    least: int = 0
    """The fewest messages that a compaction keeps, if they fit."""
    thread: int = 0
    """Used instead of `wanted` outside tool work, where steps are small."""
    kept: int | None = None
    """The most messages that a compaction keeps."""
    due: int | None = None
    """A compaction is due at this many messages."""
    sent: int | None = None
    """The most messages in a prompt."""
    turns: int = 0
    """The newest turns that stay word for word, whatever the counts above say."""
    turns_due: int | None = None
    """A compaction is due at this many turns."""
    turns_moved: int = 0
    """The most turns by which a compaction's cut may move to reach a change of topic."""


def with_strategy(counts: Counts, strategy: Strategy) -> Counts:
    """A policy's `counts` with the strategy's. A policy's own count outranks the strategy's minimum."""
    keeps = strategy if isinstance(strategy, Keeps) else Keeps()
    least = 0 if counts.kept or counts.sent else keeps.min_messages
    counts = counts._replace(wanted=counts.wanted or keeps.keep_recent, least=least)
    if not isinstance(strategy, Keeps) or not (n := getattr(strategy, "n", None)):
        return counts
    most = max(n, keeps.keep_recent, keeps.min_messages)
    sliding = isinstance(strategy, SlidingWindow)
    return counts._replace(
        wanted=most if sliding else keeps.keep_recent,
        thread=0,
        kept=min(most, counts.kept or most),
        due=counts.due or most + 1,
        sent=min(most, counts.sent or most) if sliding and not counts.due else counts.sent,
    )
