"""The sessions that one runnable serves, over one store."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from langchain_ctxwin.convert import Copies
from langchain_ctxwin.external import mirrored
from langchain_ctxwin.session_fields import SessionFields
from shared_core import ContextWindow
from shared_core.hosts.whole_request import Counts, Room
from shared_core.records import SessionKey
from shared_core.runtime.cache import BoundedCache

CACHED_SESSIONS = 256


class ServedSession(NamedTuple):
    window: ContextWindow
    copies: Copies
    counts: Counts
    room: Room


class Sessions:
    """Caches the windows of recently used sessions. The store has them all, so eviction loses nothing."""

    def __init__(self, options: Mapping[str, Any], fields: SessionFields) -> None:
        options = mirrored(options, fields)
        self.fields = fields
        fields.defaults = {
            name: options[name] for name in ("session_id", "user_id") if options.get(name) is not None
        }
        # This window only checks the options and owns the store. Options that need a user must pass the
        # check here, and are checked again for each real session.
        self._root = ContextWindow(**{**options, "session_id": "default", "user_id": "default"})
        self._cached: BoundedCache[SessionKey, ServedSession] = BoundedCache(CACHED_SESSIONS)

    def get(self, config: Mapping[str, Any]) -> ServedSession:
        """The session that the `configurable` part of a call's config names."""
        key = self.fields.key(config)
        return self._cached.use(key, lambda: _served(self._root.for_session(key.session_id, key.user_id)))

    def close(self) -> None:
        self._root.close()


def _served(window: ContextWindow) -> ServedSession:
    return ServedSession(window, Copies(), Counts(window.counter), Room())
