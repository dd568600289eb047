"""What the SQL logic needs of a database, and one session's share of it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

Row = tuple[Any, ...]
MINE = "owner = ? AND session = ?"
"""The condition that keeps a statement inside one session. Its parameters come first."""


class Transaction(Protocol):
    """Runs SQL that SQLite and PostgreSQL both take, with `?` for each parameter."""

    format: int
    """The database's format version, once a query has run. Only a reader can meet an older one."""

    def run(self, sql: str, parameters: Sequence[Any]) -> list[Row]: ...

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def run_among(self, numbers: Iterable[int], sql: str, parameters: Sequence[Any]) -> list[Row]:
        """Like `run`, with `numbers` as the column `n` of a table `wanted`."""


class Scope(NamedTuple):
    """One session, in one transaction."""

    db: Transaction
    key: tuple[int, int]
    """`owner` and `session`, which lead every table's key."""

    def run(self, sql: str, *parameters: Any) -> list[Row]:
        return self.db.run(sql, self.key + parameters)

    def run_many(self, sql: str, rows: Iterable[Row]) -> None:
        self.db.run_many(sql, (self.key + row for row in rows))

    def run_among(self, numbers: Iterable[int], sql: str, *parameters: Any) -> list[Row]:
        return self.db.run_among(numbers, sql, self.key + parameters)
