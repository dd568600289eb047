"""Records of turns and topics. They are derived from the log when asked for, so none outlives a message."""

from shared_core.turns.query import TurnFilters, find_turns
from shared_core.turns.record import Turn
from shared_core.turns.topics import Topic, find_topics

__all__ = ["Topic", "Turn", "TurnFilters", "find_topics", "find_turns"]
