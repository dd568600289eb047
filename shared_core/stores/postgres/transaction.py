"""A transaction that holds statements back until it needs an answer."""

from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from shared_core.stores.postgres.connection import Connection, Statement
from shared_core.stores.postgres.dialect import translate
from shared_core.stores.postgres.failures import Disconnected, Failure, Unanswered
from shared_core.stores.postgres.pool import Pool
from shared_core.stores.sql.scope import Row

_CHANGES = ("INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP", "LOCK")
_HELD = 1000
_GRACE = 10
"""Seconds of silence beyond `timeout`, so that the server's own report of a lock comes first."""
# Local to the transaction, so that a connection can serve any schema. Every statement goes by a key, and
# a plan made while a table was small must stay good when it is large.
_SETTINGS = (
    "SELECT set_config('search_path', $1, true), set_config('lock_timeout', $2, true),"
    " set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),"
    " set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true),"
    " set_config('idle_in_transaction_session_timeout', '5min', true)"
)
_IN_DOUBT = (
    "was lost while it saved a write, which is either stored whole or not at all."
    " Read the history to see; a message with an id can safely be added again"
)


class Settings(NamedTuple):
    schema: str
    pool_size: int
    timeout: float


class Pipeline:
    """A transaction that batches its statements. With `locks` it writes; without, it reads one snapshot.

    The last lock is held alone, and those before it are shared.
    """

    def __init__(self, pool: Pool, settings: Settings, locks: Sequence[int]) -> None:
        self._pool, self._settings, self._writes = pool, settings, bool(locks)
        self._patience = settings.timeout + _GRACE
        self._connection: Connection | None = None
        self._expected: tuple[Container[int], Failure] | None = None
        self.format = 0
        mode = "READ COMMITTED" if self._writes else "REPEATABLE READ READ ONLY"
        self._held: list[Statement] = [
            (f"BEGIN ISOLATION LEVEL {mode}", ()),
            (_SETTINGS, (f'"{settings.schema}"', str(max(1, round(settings.timeout * 1000))))),
        ]
        self._held += [("SELECT 1 FROM pg_advisory_xact_lock_shared($1)", (lock,)) for lock in locks[:-1]]
        self._held += [("SELECT 1 FROM pg_advisory_xact_lock($1)", (lock,)) for lock in locks[-1:]]
        self._opening = len(self._held) - 1
        """How many queries come before the caller's."""

    def require(self, sql: str, formats: Container[int], otherwise: Failure) -> None:
        """Make the first round trip fail unless `sql`, which goes first, gives one of `formats`."""
        self._held.append((translate(sql, self._settings.schema), ()))
        self._expected = formats, otherwise

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        self._held.append((translate(sql, self._settings.schema), parameters))
        if sql.startswith(_CHANGES) and "RETURNING" not in sql:
            if len(self._held) >= _HELD:
                self._flush()
            return []
        return (self._flush() or [[]])[-1]

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.run(sql, row)

    def run_among(self, numbers: Iterable[int], sql: str, parameters: Sequence[Any]) -> list[Row]:
        listed = f"{{{','.join(map(str, numbers))}}}"
        return self.run(f"WITH wanted(n) AS (SELECT unnest(?::bigint[])) {sql}", (listed, *parameters))

    def commit(self) -> None:
        if self._connection is None:
            self._flush()  # The first round trip may be repeated, so it never carries the commit.
        if (connection := self._connection) and self._writes:
            try:
                connection.exchange([*self._held, ("COMMIT", ())], self._patience)
            except Unanswered:
                raise Failure(_IN_DOUBT) from None
            self._connection = None
            self._pool.give(connection)
        elif connection:
            # The rows are read, so neither the answer nor a failure matters.
            with suppress(Failure):
                connection.end_reading(self._patience)
                self._connection = None
                self._pool.give(connection)

    def abandon(self) -> None:
        """Roll back whatever is not committed, by closing its connection."""
        connection, self._connection = self._connection, None
        if connection:
            self._pool.discard(connection)

    def _flush(self) -> list[list[Row]]:
        statements, self._held = self._held, []
        if self._connection:
            return self._connection.exchange(statements, self._patience)
        try:
            found = self._begin(statements)
        except Disconnected:
            # The server may have restarted since the connection was last used. No commit was sent.
            self.abandon()
            self._pool.close_idle()
            found = self._begin(statements)
        if self._expected:
            rows = found[self._opening]
            self.format = rows[0][0] if len(rows) == 1 else 0
            if self.format not in self._expected[0]:
                raise self._expected[1]
        return found

    def _begin(self, statements: Sequence[Statement]) -> list[list[Row]]:
        self._connection = self._pool.take(self._settings.pool_size, self._settings.timeout)
        return self._connection.exchange(statements, self._patience)
