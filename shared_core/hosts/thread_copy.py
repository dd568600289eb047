"""Copy a host's threads into a store, so that each can recall from the user's other threads."""

from collections.abc import Collection, Mapping, Sequence

from shared_core.engine.edits.reconcile import common_prefix, unchanged
from shared_core.engine.edits.sub_sessions import marked
from shared_core.engine.modes import open_log
from shared_core.hosts.host_list import follow_list
from shared_core.hosts.list_cache import without_ids
from shared_core.messages import Message
from shared_core.options.settings import Settings
from shared_core.records import Entry, Head, SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.stores.base import Matches, Store, WholeIndex, whole_index_of
from shared_core.stores.memory import MemoryStore

_REMEMBERED = 256


class Mirror:
    """Keeps a stored session equal to a list. If the list has only grown, it appends the new messages."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._written: BoundedCache[SessionKey, tuple[Head, Sequence[Message]]] = BoundedCache(_REMEMBERED)

    def write(self, key: SessionKey, messages: Sequence[Message], thread: str | None = None) -> Head:
        """Make the stored session equal `messages`. For a sub-agent, `thread` is the one that it runs in."""
        messages = marked(messages, thread) if thread else messages
        log = open_log(self._store, key, self._settings)
        known, old = self._written.pop(key) or (None, ())
        head = self._store.head(key)
        if head == known and common_prefix(old, messages, unchanged) == len(old):
            if new := messages[len(old) :]:
                head, _ = self._store.append(key, log.entries_for(without_ids(new)))
        else:
            follow_list(log, without_ids(messages))
            head = self._store.head(key)
        # Otherwise another writer came between, and the next call repairs it.
        if head.messages == len(messages):
            self._written.put(key, (head, messages))
        return head


class Overlay(MemoryStore):
    """A store that keeps one session in memory and reads the user's other sessions from `shared`.

    It hides the session's own copy in `shared`, which may be of another branch of the thread.
    """

    def __init__(self, shared: Store, own: SessionKey) -> None:
        super().__init__()
        self._shared, self._own = shared, own

    def head(self, key: SessionKey) -> Head:
        return super().head(key) if key == self._own else self._shared.head(key)

    def fetch(self, key: SessionKey, seqs: Collection[int]) -> list[Entry]:
        return super().fetch(key, seqs) if key == self._own else self._shared.fetch(key, seqs)

    @property
    def _whole_index(self) -> WholeIndex | None:
        return whole_index_of(self._shared)

    def lookup(
        self, key: SessionKey, terms: Collection[int], *, whole_user: bool = False
    ) -> dict[str, Matches]:
        found = self._shared.lookup(key, terms, whole_user=True) if whole_user else {}
        others = {session: matches for session, matches in found.items() if session != key.session_id}
        return others | super().lookup(key, terms)

    def vectors(self, key: SessionKey, model: str, after: int = 0) -> dict[int, bytes]:
        read = super().vectors if key == self._own else self._shared.vectors
        return read(key, model, after)

    def put_vectors(
        self, key: SessionKey, model: str, vectors: Mapping[int, bytes], *, epoch: int | None = None
    ) -> None:
        write = super().put_vectors if key == self._own else self._shared.put_vectors
        write(key, model, vectors, epoch=epoch)
