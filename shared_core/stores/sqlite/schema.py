"""The file's format: its mark, its version, and the numbered migrations that build it."""

import sqlite3
from collections.abc import Callable

from shared_core.errors import StoreError
from shared_core.stores.sql import reindex
from shared_core.stores.sql.scope import Transaction

APPLICATION_ID = int.from_bytes(b"ctxw", "big")

# Tables of small rows are WITHOUT ROWID, which keeps a session's rows together. Those of large rows are
# not, because such a table spills any row over a quarter of a page.
_FORMAT_1 = """
CREATE TABLE sessions (
    owner INTEGER NOT NULL,       -- A hash of user_id. It leads every key, so a user's rows can be split off
    user_id BLOB NOT NULL,        -- Empty for no user, else a colon and the id
    session_id BLOB NOT NULL,
    session INTEGER NOT NULL,     -- Stands for the two ids in the other tables
    head BLOB NOT NULL,
    plain_rows INTEGER NOT NULL,  -- What is not packed, kept here so that an append need not count it
    plain_bytes INTEGER NOT NULL,
    PRIMARY KEY (owner, user_id, session_id),
    UNIQUE (owner, session)
) WITHOUT ROWID;
CREATE TABLE messages (
    owner INTEGER NOT NULL, session INTEGER NOT NULL, seq INTEGER NOT NULL,
    postings BLOB NOT NULL,       -- Before data, so that a search need not read past a long message
    data BLOB NOT NULL,
    PRIMARY KEY (owner, session, seq)
) WITHOUT ROWID;
CREATE TABLE message_blocks (
    owner INTEGER NOT NULL, session INTEGER NOT NULL,
    first_seq INTEGER NOT NULL, last_seq INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (owner, session, last_seq)
);
CREATE TABLE ids (
    owner INTEGER NOT NULL, session INTEGER NOT NULL,
    mark BLOB NOT NULL,           -- A hash of the caller's id and the content, by which a retry is known
    seq INTEGER NOT NULL,
    PRIMARY KEY (owner, session, mark)
) WITHOUT ROWID;
CREATE TABLE checkpoints (
    owner INTEGER NOT NULL, session INTEGER NOT NULL, seq INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (owner, session, seq)
);
CREATE TABLE checkpoint_blocks (
    owner INTEGER NOT NULL, session INTEGER NOT NULL,
    first_seq INTEGER NOT NULL, last_seq INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (owner, session, last_seq)
);
CREATE TABLE events (             -- Apart from the checkpoints, which they outlive
    owner INTEGER NOT NULL, session INTEGER NOT NULL, seq INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (owner, session, seq)
) WITHOUT ROWID;
CREATE TABLE segments (
    owner INTEGER NOT NULL, session INTEGER NOT NULL,
    first_seq INTEGER NOT NULL, last_seq INTEGER NOT NULL, size INTEGER NOT NULL, buckets INTEGER NOT NULL,
    PRIMARY KEY (owner, session, first_seq)
) WITHOUT ROWID;
CREATE TABLE postings (
    owner INTEGER NOT NULL, session INTEGER NOT NULL,
    page INTEGER NOT NULL,        -- The segment's first_seq, then 24 bits for the bucket
    data BLOB NOT NULL,
    PRIMARY KEY (owner, session, page)
);
CREATE TABLE vectors (
    owner INTEGER NOT NULL, session INTEGER NOT NULL, seq INTEGER NOT NULL,
    model BLOB NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (owner, session, seq, model)
)
"""


def _create_tables(db: Transaction) -> None:
    for statement in _FORMAT_1.split(";"):
        db.run(statement, ())
    db.run(f"PRAGMA application_id = {APPLICATION_ID}", ())


MIGRATIONS: list[Callable[[Transaction], None]] = [_create_tables, reindex.rebuild]
"""The nth takes a file from format n - 1 to format n. One that has been released never changes."""


def format_of(connection: sqlite3.Connection, path: str) -> int:
    """The file's format version, or 0 if it is empty. Refuses a file that this code must not touch."""
    # One statement sees one snapshot, even while another process creates the tables.
    application, version, used = connection.execute(
        "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchall()[0]
    if application != APPLICATION_ID and (application or version or used):
        raise StoreError(f"{path} is another program's database, not a ctxwin store. Give another path.")
    return _readable(version, path)


def check_format(connection: sqlite3.Connection, path: str) -> int:
    return _readable(connection.execute("PRAGMA user_version").fetchall()[0][0], path)


def _readable(version: int, path: str) -> int:
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{path} is in format {version}, and this ctxwin reads up to format {len(MIGRATIONS)}."
            " Upgrade ctxwin."
        )
    return version


def migrate(db: Transaction) -> None:
    """Bring the file to the newest format, as part of a transaction that writes."""
    for migration in MIGRATIONS[db.format :]:
        migration(db)
        db.format += 1
        db.run(f"PRAGMA user_version = {db.format}", ())
