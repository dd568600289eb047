"""Maintenance of the whole file, outside any transaction. It fails if locked, and the caller retries."""

import sqlite3
from contextlib import suppress

from shared_core.stores.sql.scope import Transaction
from shared_core.stores.sqlite import schema
from shared_core.stores.sqlite.transaction import SQLiteTransaction

_JOURNAL_BYTES = 8 << 20
_DRAIN_MILLISECONDS = 20
_DUE = "rewrite_due"


def prepare(connection: sqlite3.Connection, path: str) -> None:
    version = schema.format_of(connection, path)
    # Packing deletes rows all the time, and a copy left in free space would outlive a later deletion.
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute(f"PRAGMA journal_size_limit = {_JOURNAL_BYTES}")
    if version == 0:
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    try:
        connection.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        if "readonly" not in str(error):
            raise
    if version == 0:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            schema.migrate(SQLiteTransaction(connection, schema.format_of(connection, path)))


def rewrite(connection: sqlite3.Connection) -> None:
    # When SQLite moves rows between pages it leaves copies in the unused middle of a page, and
    # secure_delete never reaches those. Only writing every page afresh does.
    connection.execute("VACUUM")
    connection.execute(f"DROP TABLE IF EXISTS {_DUE}")


def note_rewrite_due(db: Transaction) -> None:
    """Record that the file needs a rewrite, so that the next deletion finishes one that was cut short."""
    db.run(f"CREATE TABLE IF NOT EXISTS {_DUE} (unused)", ())


def rewrite_if_due(connection: sqlite3.Connection) -> None:
    if connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (_DUE,)).fetchall():
        rewrite(connection)


def empty_journal(connection: sqlite3.Connection) -> None:
    # While it waits, it holds writers back. Otherwise a busy file might never be free of them all at once.
    connection.execute(f"PRAGMA busy_timeout = {_DRAIN_MILLISECONDS}")
    try:
        emptied = _truncate(connection)
    finally:
        connection.execute("PRAGMA busy_timeout = 0")
    if not emptied:
        raise sqlite3.OperationalError("the journal is locked by a reader or a writer")


def empty_journal_if_free(connection: sqlite3.Connection) -> bool:
    try:
        return _truncate(connection)
    except sqlite3.Error:
        return False


def tidy(connection: sqlite3.Connection) -> None:
    """Free unused pages and truncate the journal. Errors are ignored, since all data is already saved."""
    with suppress(sqlite3.Error):
        if connection.execute("PRAGMA freelist_count").fetchall()[0][0]:
            connection.executescript("PRAGMA incremental_vacuum")
        _truncate(connection)


def _truncate(connection: sqlite3.Connection) -> bool:
    blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0]
    return not blocked
