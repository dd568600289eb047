"""The Store protocol in SQL."""

import secrets
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager

from shared_core.records import Checkpoint, Compaction, Entry, Head, SessionKey
from shared_core.stores import codec
from shared_core.stores.base import Matches
from shared_core.stores.sql import index
from shared_core.stores.sql.blobs import dump, load, unseal
from shared_core.stores.sql.scope import MINE, Row, Scope, Transaction
from shared_core.stores.sql.session import CHECKPOINTS, Draft, Session
from shared_core.text.postings import MAX_SEQ

_USER = "owner = ? AND user_id = ?"
_SESSION = f"{_USER} AND session_id = ?"
_COLUMNS = "owner, session, head, plain_rows, plain_bytes"


class SQLStore(ABC):
    """Keeps no state of a session between calls, so any number of processes can share one."""

    @abstractmethod
    def _reading(self) -> AbstractContextManager[Transaction]:
        """A transaction that sees one snapshot. Its failures are `StoreError`s."""

    @abstractmethod
    def _writing(self, key: SessionKey) -> AbstractContextManager[Transaction]:
        """An all-or-nothing transaction that shuts out other writers of `key`, even of a new session."""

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
            session.truncate(after, checkpoint)
            session.extend(drafts)
            _save(session, key)
        return True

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
            session.add_checkpoint(record, event)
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
        where, names = (_USER, _names(key)[:2]) if whole_user else (_SESSION, _names(key))
        found = {}
        with self._reading() as db:
            for row in db.run(f"SELECT session_id, {_COLUMNS} FROM sessions WHERE {where}", names):
                session = _session(db, row[1:])
                if session.head.messages:
                    name = row[0].decode("utf-8", "surrogatepass")
                    found[name] = Matches(session.head.seq, index.lookup(session.scope, terms))
        return found

    def put_vectors(
        self, key: SessionKey, model: str, vectors: Mapping[int, bytes], *, epoch: int | None = None
    ) -> None:
        with self._writing(key) as db:
            session = _find(db, key)
            if session and epoch in (None, session.head.epoch):
                name, newest = _bytes(model), session.head.seq
                session.scope.run_many(
                    "INSERT INTO vectors VALUES (?, ?, ?, ?, ?)"
                    " ON CONFLICT (owner, session, seq, model) DO UPDATE SET data = excluded.data",
                    [(seq, name, bytes(data)) for seq, data in vectors.items() if 0 < seq <= newest],
                )

    def vectors(self, key: SessionKey, model: str, after: int = 0) -> dict[int, bytes]:
        sql = f"SELECT seq, data FROM vectors WHERE {MINE} AND seq > ? AND model = ? ORDER BY seq"
        with self._reading() as db:
            session = _find(db, key)
            return dict(session.scope.run(sql, after, _bytes(model))) if session else {}


def _bytes(name: str) -> bytes:
    # Names are kept as bytes because a text column cannot hold every Python string.
    return name.encode("utf-8", "surrogatepass")


def _names(key: SessionKey) -> tuple[int, bytes, bytes]:
    """`owner`, `user_id` and `session_id`. The prefix keeps every user apart from no user."""
    user = b"" if key.user_id is None else b":" + _bytes(key.user_id)
    return zlib.crc32(user) >> 1, user, _bytes(key.session_id)


def _session(db: Transaction, row: Row) -> Session:
    owner, number, head, plain_rows, plain_bytes = row
    scope = Scope(db, (owner, number))
    return Session(scope, codec.head_from_json(load(unseal(head))), plain_rows, plain_bytes)


def _find(db: Transaction, key: SessionKey) -> Session | None:
    rows = db.run(f"SELECT {_COLUMNS} FROM sessions WHERE {_SESSION}", _names(key))
    return _session(db, rows[0]) if rows else None


def _create(db: Transaction, key: SessionKey) -> Session:
    names = _names(key)
    # Random, so that writers and shards need no common counter. A unique index refuses a repeat.
    number = secrets.randbits(63)
    session = Session(Scope(db, (names[0], number)))
    db.run("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)", (*names, number, *session.state()))
    return session


def _save(session: Session, key: SessionKey) -> None:
    sql = f"UPDATE sessions SET head = ?, plain_rows = ?, plain_bytes = ? WHERE {_SESSION}"
    session.scope.db.run(sql, (*session.state(), *_names(key)))
