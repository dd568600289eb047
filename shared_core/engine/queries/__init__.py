"""Records of turns and topics. They are derived from the log when asked for, so none outlives a message."""

from shared_core.engine.queries.topics import Topic, find_topics
from shared_core.engine.queries.turn_record import Turn
from shared_core.engine.queries.turn_search import TurnFilters, find_turns

__all__ = ["Topic", "Turn", "TurnFilters", "find_topics", "find_turns"]
