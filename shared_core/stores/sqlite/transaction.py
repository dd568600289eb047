"""Adapts a SQLite connection to the `Transaction` protocol of the shared SQL code."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

from shared_core.stores.sql.scope import Row


class SQLiteTransaction:
    def __init__(self, connection: sqlite3.Connection, format: int) -> None:
        self._connection, self.format = connection, format

    def run(self, sql: str, parameters: Sequence[Any]) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.executemany(sql, rows)

    def run_among(self, numbers: Iterable[int], sql: str, parameters: Sequence[Any]) -> list[Row]:
        # One parameter for any count of numbers, so the statement is prepared once.
        listed = f"[{','.join(map(str, numbers))}]"
        return self.run(f"WITH wanted(n) AS (SELECT value FROM json_each(?)) {sql}", (listed, *parameters))
