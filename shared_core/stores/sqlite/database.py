"""The one connection that a process holds to a file."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from shared_core.errors import StoreError, warn
from shared_core.stores.sql.scope import Transaction
from shared_core.stores.sqlite import demand, schema, upkeep
from shared_core.stores.sqlite.transaction import SQLiteTransaction

_PAUSE = 0.002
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


class ConnectionOptions(NamedTuple):
    timeout: float
    durable: bool
    scrub: bool


class Database:
    """A process's connection to one file. It opens on demand, and closes when no store uses it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.lock = threading.RLock()
        self.kept = False
        """Whether a thread holds the connection open between requests."""
        self._users: weakref.WeakSet[object] = weakref.WeakSet()
        self._connection: sqlite3.Connection | None = None
        self._closer: Any = None
        self._settings: ConnectionOptions | None = None
        self._file: tuple[int, int] | None = None
        self._joined = False
        self._stale_journal = False

    def join(self, user: object, settings: ConnectionOptions) -> None:
        """Register the store `user` as a user of the connection, and check that the file can be used."""
        self._joined = True
        if self._connection and self._file == _identity(self.path):
            # Without the lock, because async hosts make their windows on the event loop.
            self._users.add(user)
            return
        with self.lock:
            if self._file != _identity(self.path):
                self.disconnect()  # The file was deleted or replaced.
        with self.transaction(user, settings, write=False):
            if demand.in_demand(self.path) and not self.kept:
                threading.Thread(target=self._keep, name="ctxwin-sqlite", daemon=True).start()
                self.kept = True

    def leave(self, user: object) -> None:
        with self.lock:
            self._users.discard(user)
            if self._connection and not self._users and not self.kept:
                upkeep.tidy(self._connection)
                self.disconnect()

    def disconnect(self) -> None:
        if self._connection:
            self._connection = self._settings = None
            self._closer()

    @contextmanager
    def transaction(self, user: object, settings: ConnectionOptions, *, write: bool) -> Iterator[Transaction]:
        try:
            connection = self._acquire(user, settings, _begin_writing if write else _begin_reading)
            try:
                # Another process may have upgraded the file since this one connected.
                db = SQLiteTransaction(connection, schema.check_format(connection, self.path))
                if write:
                    schema.migrate(db)
                yield db
                connection.execute("COMMIT")
                if write and self._stale_journal:
                    self._stale_journal = not upkeep.empty_journal_if_free(connection)
            finally:
                self._release(connection)
        except (sqlite3.Error, OverflowError) as error:
            raise StoreError(self._explain(error)) from error

    def erase(self, user: object, settings: ConnectionOptions, *, deleted: bool) -> None:
        """Scrub deleted text from the file and its journal. A failure only warns: the deletion is stored."""
        failure, rewrite = None, upkeep.rewrite if deleted else upkeep.rewrite_if_due
        for step in (rewrite, upkeep.empty_journal) if settings.scrub else (upkeep.empty_journal,):
            try:
                self._release(self._acquire(user, settings, step))
            except sqlite3.Error as error:
                failure = failure or self._explain(error)
        if failure:
            self._stale_journal = True
            warn(f"The deletion is stored, but its text may stay on the disk for now: {failure}")

    def erase_journal(self, user: object, settings: ConnectionOptions) -> None:
        """Empty the journal without waiting. If another connection is in the way, a later write does it."""
        try:
            self._release(self._acquire(user, settings._replace(timeout=0), upkeep.empty_journal))
        except sqlite3.Error:
            self._stale_journal = True

    def _acquire(
        self, user: object, settings: ConnectionOptions, step: Callable[[sqlite3.Connection], None]
    ) -> sqlite3.Connection:
        """Take the lock and run `step`. While another process is in its way, other threads get their turn."""
        deadline = time.monotonic() + settings.timeout
        while True:
            self.lock.acquire()
            try:
                connection = self._connection or self._connect()
                self._users.add(user)
                if settings != self._settings:
                    connection.execute(f"PRAGMA synchronous = {'FULL' if settings.durable else 'NORMAL'}")
                    connection.execute(f"PRAGMA fullfsync = {int(settings.durable)}")
                    self._settings = settings
                step(connection)
                return connection
            except BaseException as error:
                self._release(self._connection)
                if not _is_lock(error) or time.monotonic() >= deadline:
                    raise
            # SQLite's own waits grow to 100 ms, so a busy writer would starve those that waited longest.
            time.sleep(_PAUSE)

    def _release(self, connection: sqlite3.Connection | None) -> None:
        try:
            if connection and connection.in_transaction:
                connection.execute("ROLLBACK")
        finally:
            self.lock.release()

    def _keep(self) -> None:
        # Opening and closing flush the disk several times, which takes far longer than a turn.
        while True:
            self._joined = False
            demand.wait()
            with self.lock:
                if not self._joined:
                    self.kept = False
                    return self.leave(self)

    def _explain(self, error: Exception) -> str:
        text = str(error).lower()
        cause = next((cause for sign, cause in _CAUSES.items() if sign in text), "cannot be used")
        return f"{self.path} {cause}. (SQLite: {error})"

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            upkeep.prepare(connection, self.path)
        except BaseException:
            connection.close()
            raise
        self._closer = weakref.finalize(self, _close, connection, self.lock)
        self._connection, self._file = connection, _identity(self.path)
        return connection


def _begin_writing(connection: sqlite3.Connection) -> None:
    connection.execute("BEGIN IMMEDIATE")


def _begin_reading(connection: sqlite3.Connection) -> None:
    connection.execute("BEGIN")
    # The first read takes the snapshot, and is the only one that can meet a lock.
    connection.execute("PRAGMA user_version").fetchall()


def _is_lock(error: BaseException) -> bool:
    return isinstance(error, sqlite3.OperationalError) and "locked" in str(error)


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


def _after_fork_in_child() -> None:
    for database in _paused:
        database.kept = False  # Threads stay with the parent.
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child)
