"""The one connection that a process holds to a file."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from shared_core.errors import StoreError
from shared_core.stores.sql.scope import Row, Transaction
from shared_core.stores.sqlite import schema

_JOURNAL_BYTES = 8 << 20
_CAUSES = {
    "locked": "is locked by another connection. Try again, or raise SQLiteStore's timeout",
    "not a database": "is not a ctxwin store, or any SQLite file. Give another path",
    "malformed": "is damaged. Restore it from a backup",
    "no such table": "is damaged. Restore it from a backup",
    "readonly": "is read-only. Allow writing to the file and its folder",
    "is full": "cannot grow, because the disk is full. Free some space",
    "unable to open": "cannot be opened. Check that it is a file, in a folder that exists and is writable",
    "i/o error": "could not be read or written. Check the disk, its free space and its quota",
}


class Settings(NamedTuple):
    timeout: float
    durable: bool


class _Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def run(self, sql: str, parameters: Sequence[Any]) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.executemany(sql, rows)

    def run_among(self, numbers: Iterable[int], sql: str, parameters: Sequence[Any]) -> list[Row]:
        # One parameter for any count of numbers, so the statement is prepared once.
        listed = f"[{','.join(map(str, numbers))}]"
        return self.run(f"WITH wanted(n) AS (SELECT value FROM json_each(?)) {sql}", (listed, *parameters))


class Database:
    """Connects on demand, and disconnects when its last user leaves or is dropped."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.lock = threading.RLock()
        self._users: weakref.WeakSet[object] = weakref.WeakSet()
        self._connection: sqlite3.Connection | None = None
        self._closer: Any = None
        self._settings: Settings | None = None
        self._file: tuple[int, int] | None = None

    def join(self, user: object, settings: Settings) -> None:
        """Count `user` in, and check that the file can be used."""
        with self.lock:
            if self._connection and self._file != _identity(self.path):
                self.disconnect()  # The file was deleted or replaced.
            with self.transaction(user, settings, write=False):
                pass

    def leave(self, user: object) -> None:
        with self.lock:
            self._users.discard(user)
            if self._connection and not self._users:
                _tidy(self._connection)
                self.disconnect()

    def disconnect(self) -> None:
        if self._connection:
            self._connection = self._settings = None
            self._closer()

    @contextmanager
    def transaction(self, user: object, settings: Settings, *, write: bool) -> Iterator[Transaction]:
        with self.lock:
            try:
                connection = self._connection or self._connect(settings.timeout)
                self._users.add(user)
                if settings != self._settings:
                    connection.execute(f"PRAGMA busy_timeout = {round(settings.timeout * 1000)}")
                    connection.execute(f"PRAGMA synchronous = {'FULL' if settings.durable else 'NORMAL'}")
                    connection.execute(f"PRAGMA fullfsync = {int(settings.durable)}")
                    self._settings = settings
                try:
                    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield _Transaction(connection)
                    connection.execute("COMMIT")
                finally:
                    if connection.in_transaction:
                        connection.execute("ROLLBACK")
            except (sqlite3.Error, OverflowError) as error:
                text = str(error).lower()
                cause = next((cause for sign, cause in _CAUSES.items() if sign in text), "cannot be used")
                raise StoreError(f"{self.path} {cause}. (SQLite: {error})") from error

    def _connect(self, timeout: float) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout, isolation_level=None, check_same_thread=False)
        try:
            _prepare(connection, self.path, timeout)
        except BaseException:
            connection.close()
            raise
        self._closer = weakref.finalize(self, _close, connection, self.lock)
        self._connection, self._file = connection, _identity(self.path)
        return connection


def _prepare(connection: sqlite3.Connection, path: str, timeout: float) -> None:
    version = schema.format_of(connection, path)
    # Packing deletes rows all the time, and a copy left in free space would outlive a later deletion.
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute(f"PRAGMA journal_size_limit = {_JOURNAL_BYTES}")
    if version == 0:
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    deadline = time.monotonic() + timeout
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if "readonly" in str(error):
                break
            # SQLite does not wait for this lock by itself.
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
    if version < len(schema.MIGRATIONS):
        schema.migrate(connection, path)


def _tidy(connection: sqlite3.Connection) -> None:
    """Give back free pages and the journal. All is saved already, so this neither waits nor fails."""
    with suppress(sqlite3.Error):
        connection.execute("PRAGMA busy_timeout = 0")
        if connection.execute("PRAGMA freelist_count").fetchall()[0][0]:
            connection.executescript("PRAGMA incremental_vacuum")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _close(connection: sqlite3.Connection, lock: threading.RLock) -> None:
    # At exit, a daemon thread may still be in a transaction.
    with lock:
        connection.close()


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


_databases: "weakref.WeakValueDictionary[str, Database]" = weakref.WeakValueDictionary()
_registry = threading.RLock()
_paused: list[Database] = []


def database_at(path: str) -> Database:
    with _registry:
        return _databases.setdefault(path, Database(path))


def _before_fork() -> None:
    # A child inherits SQLite's record of the parent's file locks, but not the locks. Even a connection
    # of its own could then corrupt the file, so none may be open across a fork.
    _registry.acquire()
    for database in list(_databases.values()):
        database.lock.acquire()
        _paused.append(database)
        database.disconnect()


def _after_fork() -> None:
    while _paused:
        _paused.pop().lock.release()
    _registry.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
