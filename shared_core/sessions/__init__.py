"""Whole sessions: list, forget, export and restore."""

from shared_core.sessions.errors import SessionFileError
from shared_core.sessions.sessions import Sessions
from shared_core.stores.base import SessionInfo

__all__ = ["SessionFileError", "SessionInfo", "Sessions"]
