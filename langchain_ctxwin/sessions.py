"""The sessions that one runnable serves, over one store."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from uuid import UUID

from langchain_ctxwin.convert import Copies
from langchain_ctxwin.external import mirrored
from shared_core import ContextWindow
from shared_core.errors import InvalidOptionError
from shared_core.hosts.whole_request import Counts, Room
from shared_core.runtime.cache import BoundedCache

CACHED_SESSIONS = 256


class ServedSession(NamedTuple):
    window: ContextWindow
    copies: Copies
    counts: Counts
    room: Room


class Sessions:
    """Keeps the most recently used windows warm. The store holds every session, so eviction loses nothing."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        options = mirrored(options)
        self.session_id, self.user_id = options.get("session_id"), options.get("user_id")
        # This window only checks the options and owns the store. Options that need a user must pass the
        # check here, and are checked again for each real session.
        self._root = ContextWindow(**{**options, "session_id": "default", "user_id": "default"})
        self._cached: BoundedCache[tuple[str | None, str], ServedSession] = BoundedCache(CACHED_SESSIONS)

    def get(self, session_id: object, user_id: object) -> ServedSession:
        session = _identifier("session_id", self.session_id if session_id is None else session_id)
        user = _identifier("user_id", self.user_id if user_id is None else user_id)
        if not session:
            raise InvalidOptionError(
                'session_id is missing. Pass config={"configurable": {"session_id": ...}} with each call.'
            )
        return self._cached.use((user, session), lambda: _served(self._root.for_session(session, user)))

    def close(self) -> None:
        self._root.close()


def _served(window: ContextWindow) -> ServedSession:
    return ServedSession(window, Copies(), Counts(window.counter), Room())


def _identifier(name: str, value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, str | int | UUID):
        raise InvalidOptionError(
            f"{name} must be a string, an integer or a UUID, not {type(value).__name__}."
        )
    return str(value)
