"""Read-only questions about a log: past views, turns and topics. Nothing here is stored."""

from shared_core.engine.queries.topics import Topic, find_topics
from shared_core.engine.queries.turn_record import Turn
from shared_core.engine.queries.turn_search import TurnFilters, find_turns

__all__ = ["Topic", "Turn", "TurnFilters", "find_topics", "find_turns"]
