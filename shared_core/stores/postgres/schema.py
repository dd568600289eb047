"""The tables, their format version, and the numbered migrations that build them."""

from collections.abc import Callable

from shared_core.stores.postgres.failures import Failure
from shared_core.stores.postgres.transaction import Pipeline
from shared_core.stores.sql import reindex

# The columns are those of the SQLite file, where they are explained. Every unique key has `owner`, a hash
# of the user, so each table can be partitioned by it.
_KEY = "owner bigint NOT NULL, session bigint NOT NULL"
_NUMBERED = f"{_KEY}, seq bigint NOT NULL, data bytea NOT NULL, PRIMARY KEY (owner, session, seq)"
_RANGE = f"{_KEY}, first_seq bigint NOT NULL, last_seq bigint NOT NULL"
_BLOCKS = f"{_RANGE}, data bytea NOT NULL, PRIMARY KEY (owner, session, last_seq)"
_FORMAT_1 = [
    "CREATE TABLE ctxwin_format (version bigint PRIMARY KEY)",
    "INSERT INTO ctxwin_format VALUES (0)",
    # `session` leads the second key, or a search by name might use it and read all of a user's sessions.
    # The spare room lets a head be rewritten in place.
    "CREATE TABLE sessions (owner bigint NOT NULL, user_id bytea NOT NULL, session_id bytea NOT NULL,"
    " session bigint NOT NULL, head bytea NOT NULL, plain_rows bigint NOT NULL, plain_bytes bigint NOT NULL,"
    " PRIMARY KEY (owner, user_id, session_id), UNIQUE (session, owner)) WITH (fillfactor = 70)",
    f"CREATE TABLE messages ({_KEY}, seq bigint NOT NULL, postings bytea NOT NULL, data bytea NOT NULL,"
    " PRIMARY KEY (owner, session, seq))",
    f"CREATE TABLE message_blocks ({_BLOCKS})",
    f"CREATE TABLE ids ({_KEY}, mark bytea NOT NULL, seq bigint NOT NULL,"
    " PRIMARY KEY (owner, session, mark))",
    f"CREATE TABLE checkpoints ({_NUMBERED})",
    f"CREATE TABLE checkpoint_blocks ({_BLOCKS})",
    f"CREATE TABLE events ({_NUMBERED})",
    f"CREATE TABLE segments ({_RANGE}, size bigint NOT NULL, buckets bigint NOT NULL,"
    " PRIMARY KEY (owner, session, first_seq))",
    f"CREATE TABLE postings ({_KEY}, page bigint NOT NULL, data bytea NOT NULL,"
    " PRIMARY KEY (owner, session, page))",
    f"CREATE TABLE vectors ({_KEY}, seq bigint NOT NULL, model bytea NOT NULL, data bytea NOT NULL,"
    " PRIMARY KEY (owner, session, seq, model))",
    # Blocks are compressed already.
    "ALTER TABLE message_blocks ALTER data SET STORAGE EXTERNAL",
    "ALTER TABLE checkpoint_blocks ALTER data SET STORAGE EXTERNAL",
]


def _create_tables(db: Pipeline) -> None:
    for statement in _FORMAT_1:
        db.run(statement)


MIGRATIONS: list[Callable[[Pipeline], None]] = [_create_tables, reindex.rebuild]
"""The nth takes a schema from format n - 1 to format n. One that has been released never changes."""

_VERSION = "SELECT version FROM ctxwin_format"
_TABLES = (
    "SELECT relname::text FROM pg_namespace LEFT JOIN pg_class ON relnamespace = pg_namespace.oid"
    " WHERE nspname = ?::name"
)


def format_of(db: Pipeline, schema: str) -> int:
    """The schema's format version, or 0 if it is empty. Refuses one that this code must not touch."""
    tables = {name for (name,) in db.run(_TABLES, (schema,)) if name}
    if not tables:
        return 0
    if "ctxwin_format" not in tables:
        raise Failure("holds another program's tables, not a ctxwin store. Give PostgresStore another schema")
    rows = db.run(_VERSION)
    if len(rows) != 1:
        raise Failure("has lost its format version. Restore it from a backup")
    if (version := int(rows[0][0])) > len(MIGRATIONS):
        raise Failure(
            f"is in format {version}, and this ctxwin reads up to format {len(MIGRATIONS)}. Upgrade ctxwin"
        )
    return version


def migrate(db: Pipeline, schema: str) -> None:
    """Bring the schema to the newest format. `db` holds the lock that all who migrate it take."""
    # IF NOT EXISTS would need the right to create schemas even when this one is there.
    if not db.run(_TABLES, (schema,)):
        db.run(f'CREATE SCHEMA "{schema}"')
    version = format_of(db, schema)
    if 0 < version < len(MIGRATIONS):
        db.run("LOCK TABLE ctxwin_format")  # Waits for running transactions, which have all read it.
    for number, migration in enumerate(MIGRATIONS[version:], version + 1):
        migration(db)
        db.run("UPDATE ctxwin_format SET version = ?", (number,))


def require_known(db: Pipeline, *, write: bool) -> None:
    """Stop `db` if a later release has migrated the schema while this process was running."""
    changed = Failure(f"is no longer in format {len(MIGRATIONS)}, which this ctxwin reads. Upgrade ctxwin")
    db.require(_VERSION, range(len(MIGRATIONS) if write else 1, len(MIGRATIONS) + 1), changed)
