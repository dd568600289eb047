"""The Store protocol in SQL."""

import secrets
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from types import EllipsisType

from shared_core.records import Checkpoint, Compaction, Entry, Head, SessionKey
from shared_core.stores import codec
from shared_core.stores.base import (
    Contents,
    Matches,
    SessionInfo,
    WholeIndex,
    identity_of,
    listing,
    new_epoch,
    unbroken,
)
from shared_core.stores.sql import index, reindex
from shared_core.stores.sql.blobs import dump, load, unseal
from shared_core.stores.sql.overwrite import replace_tail
from shared_core.stores.sql.scope import MINE, Row, Scope, Transaction
from shared_core.stores.sql.session import CHECKPOINTS, Draft, SessionRow
from shared_core.text.index.postings import MAX_SEQ

_USER = "owner = ? AND user_id = ?"
_SESSION = f"{_USER} AND session_id = ?"
_COLUMNS = "owner, session, head, plain_rows, plain_bytes"
_TABLES = (
    "messages",
    "message_blocks",
    "ids",
    "checkpoints",
    "checkpoint_blocks",
    "events",
    "segments",
    "postings",
    "vectors",
    "sessions",
)


class SQLStore(ABC):
    """The base of the SQL stores. It keeps no session state, so many processes can share a database."""

    @abstractmethod
    def _reading(self) -> AbstractContextManager[Transaction]:
        """A transaction that sees one snapshot. Its failures are `StoreError`s."""

    @abstractmethod
    def _writing(self, key: SessionKey) -> AbstractContextManager[Transaction]:
        """An all-or-nothing transaction that shuts out other writers of `key`, even of a new session."""

    def _writing_user(self, user_id: str) -> AbstractContextManager[Transaction]:
        """Like `_writing`, for all of a user's sessions. Override it if `_writing` locks less than a user."""
        return self._writing(SessionKey(user_id, ""))

    def _dropping(self, db: Transaction) -> None:  # noqa: B027
        """Called in a transaction that has dropped a session, for a backend to note that a scrub is due."""

    def _erased(self, *, deleted: bool = True) -> None:  # noqa: B027
        """Called once a deletion is committed, for a backend that can scrub what it left behind.

        If nothing was `deleted`, it only finishes a scrub that was cut short.
        """

    def upgrade(self) -> None:
        """Migrate a database of an older format now. Otherwise the first write does."""
        with self._writing(SessionKey(None, "")):
            pass

    def head(self, key: SessionKey) -> Head:
        with self._reading() as db:
            session = _find(db, key)
        return session.head if session else Head()

    def append(self, key: SessionKey, entries: Sequence[Entry]) -> tuple[Head, list[Entry]]:
        if not entries:
            return self.head(key), []
        drafts = [Draft.of(entry) for entry in entries]
        with self._writing(key) as db:
            session = _find(db, key) or _create(db, key)
            stored = session.append(drafts)
            _save(session, key)
        return session.head, stored

    def replace(
        self, key: SessionKey, expected: Head, *, after: int, checkpoint: int, entries: Sequence[Entry]
    ) -> bool:
        drafts = [Draft.of(entry) for entry in entries]
        with self._writing(key) as db:
            session = _find(db, key)
            if (session.head if session else Head()) != expected:
                return False
            session = session or _create(db, key)
            deleted = replace_tail(session, after, checkpoint, drafts)
            _save(session, key)
        if deleted:
            self._erased()
        return True

    def remove(self, key: SessionKey, expected: Head, seqs: Collection[int], *, checkpoint: int) -> bool:
        with self._writing(key) as db:
            session = _find(db, key)
            if not session or session.head != expected:
                return not session and expected == Head()
            session.remove(set(seqs), checkpoint)
            _save(session, key)
        if session.head.messages < expected.messages or checkpoint < expected.checkpoint:
            self._erased()
        return True

    def set_pinned(self, key: SessionKey, expected: Head, seq: int, pinned: bool) -> bool:
        with self._writing(key) as db:
            session = _find(db, key)
            if not session or session.head != expected:
                return not session and expected == Head()
            session.set_pinned(seq, pinned)
            _save(session, key)
        return True

    def restore(self, key: SessionKey, contents: Contents, *, overwrite: bool = False) -> bool:
        drafts = [Draft.of(entry) for entry in contents.entries]
        checkpoints = [dump(codec.checkpoint_to_json(checkpoint)) for checkpoint in contents.checkpoints]
        events = [dump(codec.compaction_to_json(event)) for event in contents.events]
        with self._writing(key) as db:
            if not overwrite and _find(db, key):
                return False
            deleted = _drop(db, _SESSION, _names(key))
            session = _create(db, key)
            for stretch in unbroken(contents.entries):
                session.head = session.head._replace(seq=contents.entries[stretch.start].seq - 1)
                session.extend(drafts[stretch])
            for record in checkpoints:
                session.add_checkpoint(record)
            session.add_events(events)
            session.head = session.head._replace(seq=contents.seq, epoch=new_epoch())
            _save(session, key)
        if deleted:
            self._erased()
        return True

    def drop(self, key: SessionKey) -> bool:
        with self._writing(key) as db:
            if dropped := _drop(db, _SESSION, _names(key)):
                self._dropping(db)
        self._erased(deleted=bool(dropped))
        return bool(dropped)

    def drop_user(self, user_id: str) -> int:
        with self._writing_user(user_id) as db:
            if dropped := _drop(db, _USER, _user_names(user_id)):
                self._dropping(db)
        self._erased(deleted=bool(dropped))
        return dropped

    def sessions(self, user_id: str | EllipsisType | None = ...) -> list[SessionInfo]:
        sql = "SELECT user_id, session_id, head FROM sessions"
        with self._reading() as db:
            if isinstance(user_id, EllipsisType):
                rows = db.run(sql, ())
            else:
                rows = db.run(f"{sql} WHERE {_USER}", _user_names(user_id))
        return listing(
            (SessionKey(_text(user[1:]) if user else None, _text(name)), _head(head))
            for user, name, head in rows
        )

    def read(self, key: SessionKey, start: int = 1, stop: int | None = None) -> list[Entry]:
        with self._reading() as db:
            session = _find(db, key)
            return session.read(start, MAX_SEQ if stop is None else stop) if session else []

    def fetch(self, key: SessionKey, seqs: Collection[int]) -> list[Entry]:
        if not seqs:
            return []
        with self._reading() as db:
            session = _find(db, key)
            return session.fetch(seqs) if session else []

    def checkpoint(self, key: SessionKey, number: int) -> Checkpoint | None:
        with self._reading() as db:
            session = _find(db, key)
            if not session or not 0 < number <= session.head.checkpoint:
                return None
            records = CHECKPOINTS.read(session.scope, number, number)
        if not records:
            raise codec.damaged(f"checkpoint {number} is missing")
        return codec.checkpoint_from_json(load(records[0][1]))

    def commit(self, key: SessionKey, checkpoint: Checkpoint, epoch: int) -> bool:
        data = codec.checkpoint_to_json(checkpoint)
        record, event = dump(data), dump(data["event"])
        with self._writing(key) as db:
            session = _find(db, key)
            if not session or (session.head.epoch, session.head.checkpoint + 1) != (epoch, checkpoint.number):
                return False
            session.add_checkpoint(record)
            session.add_events([event])
            _save(session, key)
        return True

    def events(self, key: SessionKey) -> list[Compaction]:
        with self._reading() as db:
            session = _find(db, key)
            rows = session.scope.run(f"SELECT data FROM events WHERE {MINE} ORDER BY seq") if session else []
        return [codec.compaction_from_json(load(unseal(data))) for (data,) in rows]

    def lookup(
        self, key: SessionKey, terms: Collection[int], *, whole_user: bool = False
    ) -> dict[str, Matches]:
        where, names = (_USER, _user_names(key.user_id)) if whole_user else (_SESSION, _names(key))
        found = {}
        with self._reading() as db:
            for row in db.run(f"SELECT session_id, {_COLUMNS} FROM sessions WHERE {where}", names):
                session = _session(db, row[1:])
                if session.head.messages:
                    lookup = index.lookup if db.format >= index.FORMAT else reindex.lookup
                    postings = lookup(session.scope, terms)
                    found[_text(row[0])] = Matches(session.head.seq, postings, session.head.time)
        return found

    @property
    def _whole_index(self) -> WholeIndex:
        return _SQLIndex(self)

    def put_vectors(
        self, key: SessionKey, model: str, vectors: Mapping[int, bytes], *, epoch: int | None = None
    ) -> None:
        with self._writing(key) as db:
            session = _find(db, key)
            if session and epoch in (None, session.head.epoch):
                session.scope.run_many(
                    "INSERT INTO vectors VALUES (?, ?, ?, ?, ?)"
                    " ON CONFLICT (owner, session, seq, model) DO UPDATE SET data = excluded.data",
                    [(seq, _bytes(model), bytes(vectors[seq])) for seq in session.existing(vectors)],
                )

    def vectors(self, key: SessionKey, model: str, after: int = 0) -> dict[int, bytes]:
        sql = f"SELECT seq, data FROM vectors WHERE {MINE} AND seq > ? AND model = ? ORDER BY seq"
        with self._reading() as db:
            session = _find(db, key)
            return dict(session.scope.run(sql, after, _bytes(model))) if session else {}


class _SQLIndex:
    """A SQL store's `WholeIndex`."""

    def __init__(self, store: SQLStore) -> None:
        self._store, self.identity = store, identity_of(store)

    def stamp_of_others(self, key: SessionKey) -> object:
        # A head ends with its checksum.
        checksums = "group_concat(hex(substr(head, length(head) - 3)))"
        with self._store._reading() as db:
            return db.run(f"SELECT {checksums} FROM sessions WHERE {_USER} AND session_id <> ?", _names(key))

    def heads(self, user_id: str | None) -> dict[str, Head]:
        with self._store._reading() as db:
            rows = db.run(f"SELECT session_id, head FROM sessions WHERE {_USER}", _user_names(user_id))
        return {_text(name): _head(head) for name, head in rows}

    def all_postings(self, user_id: str | None, session_ids: Collection[str]) -> dict[str, bytes]:
        found = {}
        with self._store._reading() as db:
            for name in session_ids:
                if session := _find(db, SessionKey(user_id, name)):
                    read = index.all_pairs if db.format >= index.FORMAT else reindex.all_pairs
                    found[name] = read(session.scope)
        return found

    def lookup(self, key: SessionKey, terms: Collection[int]) -> dict[str, Matches]:
        return self._store.lookup(key, terms)


def _bytes(name: str) -> bytes:
    # Names are kept as bytes because a text column cannot hold every Python string.
    return name.encode("utf-8", "surrogatepass")


def _text(name: bytes) -> str:
    return name.decode("utf-8", "surrogatepass")


def _user_names(user_id: str | None) -> tuple[int, bytes]:
    """`owner` and `user_id`. The prefix keeps every user apart from no user."""
    user = b"" if user_id is None else b":" + _bytes(user_id)
    return zlib.crc32(user) >> 1, user


def _names(key: SessionKey) -> tuple[int, bytes, bytes]:
    """`owner`, `user_id` and `session_id`."""
    return *_user_names(key.user_id), _bytes(key.session_id)


def _head(blob: object) -> Head:
    return codec.head_from_json(load(unseal(blob)))


def _session(db: Transaction, row: Row) -> SessionRow:
    owner, number, head, plain_rows, plain_bytes = row
    scope = Scope(db, (owner, number))
    return SessionRow(scope, _head(head), plain_rows, plain_bytes)


def _find(db: Transaction, key: SessionKey) -> SessionRow | None:
    rows = db.run(f"SELECT {_COLUMNS} FROM sessions WHERE {_SESSION}", _names(key))
    return _session(db, rows[0]) if rows else None


def _create(db: Transaction, key: SessionKey) -> SessionRow:
    names = _names(key)
    # Random, so that writers and shards need no common counter. A unique index refuses a repeat.
    number = secrets.randbits(63)
    session = SessionRow(Scope(db, (names[0], number)))
    db.run("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)", (*names, number, *session.state()))
    return session


def _drop(db: Transaction, where: str, names: Row) -> int:
    """Delete the sessions that match. No record is decoded, so a damaged session can go too."""
    keys = db.run(f"SELECT owner, session FROM sessions WHERE {where}", names)
    for table in _TABLES if keys else ():
        db.run_many(f"DELETE FROM {table} WHERE {MINE}", keys)
    return len(keys)


def _save(session: SessionRow, key: SessionKey) -> None:
    sql = f"UPDATE sessions SET head = ?, plain_rows = ?, plain_bytes = ? WHERE {_SESSION}"
    session.scope.db.run(sql, (*session.state(), *_names(key)))
