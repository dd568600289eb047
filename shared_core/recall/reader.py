"""The index and the messages that one session may recall from."""

from collections.abc import Collection, Iterable, Iterator

from shared_core.messages import SYSTEM_ROLES
from shared_core.recall.index import Index
from shared_core.recall.other_sessions import NO_OTHERS, OtherSessions, others_of
from shared_core.records import Entry, SessionKey
from shared_core.stores.base import Matches, Store, whole_index_of


class Reader:
    """Reads postings and messages from the store: a session's own, and with `long_term` its user's others."""

    def __init__(self, store: Store, key: SessionKey, *, long_term: bool) -> None:
        self._store, self._key = store, key
        # Sessions without a user id may belong to different people, so they are never searched together.
        self._long_term = long_term and key.user_id is not None
        self._whole = whole_index_of(store) if self._long_term else None

    def index(self, terms: Collection[int], before: int | None) -> Index:
        """Look up `terms`, ignoring the current session's messages from `before` on."""
        others = others_of(self._whole, self._key) if self._whole else NO_OTHERS
        found, current = self._lookup(others, terms), self._key.session_id
        if self._long_term and not self._whole:
            others = OtherSessions({name: own for name, own in found.items() if name != current})
        return Index(found, others, current, before)

    def widened(self, index: Index, terms: Collection[int]) -> Index:
        """Look up other `terms`, numbering the messages as `index` does."""
        return index.with_terms(self._lookup(index.others, terms))

    def fetch(self, index: Index, places: Iterable[int]) -> Iterator[tuple[int, str, Entry]]:
        """The place, session id and entry of each message at `places`.

        Deleted and system messages are skipped.
        """
        sources = {place: index.source(place) for place in places}
        wanted: dict[str, list[int]] = {}
        for session, seq in sources.values():
            wanted.setdefault(session, []).append(seq)
        entries = {
            (session, entry.seq): entry
            for session, seqs in wanted.items()
            for entry in self._store.fetch(SessionKey(self._key.user_id, session), seqs)
        }
        for place, source in sources.items():
            if (entry := entries.get(source)) and entry.message.role not in SYSTEM_ROLES:
                yield place, source[0], entry

    def _lookup(self, others: OtherSessions, terms: Collection[int]) -> dict[str, Matches]:
        if not self._whole:
            return self._store.lookup(self._key, terms, whole_user=self._long_term)
        found = self._store.lookup(self._key, terms)
        for name in others.not_held:
            found |= self._whole.lookup(SessionKey(self._key.user_id, name), terms)
        return found
