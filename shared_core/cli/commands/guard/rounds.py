"""What `ctxwin guard` remembers between calls: each session's rounds and tasks, but no message text."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from pathlib import Path

from shared_core.errors import StoreError
from shared_core.messages import Message
from shared_core.policies.tasks import TaskTypes
from shared_core.policies.tasks.board import Board, Task
from shared_core.records import SessionKey

_WAIT = 30


class Rounds:
    """Each session's count of rounds (user messages) and its tasks, kept in `guard.db`.

    It uses SQLite, whose lock works between processes on every system and ends with its holder.
    """

    def __init__(self, home: Path) -> None:
        self._path = home / "guard.db"

    def advance(self, key: SessionKey, text: str, types: TaskTypes) -> tuple[int, Task]:
        """Count a round that starts with `text`. Returns how many came before it, and its task."""
        with self._transaction() as database:
            board = _board(database, key)
            rounds = board.seq
            board.read(Message("user", text), rounds + 1, datetime.now(timezone.utc).date(), types, 1)
            database.execute(
                "REPLACE INTO boards VALUES (?, ?)", (json.dumps(key), json.dumps(board.to_data(())))
            )
        return rounds, board.current

    def reset(self, key: SessionKey) -> int:
        """Forget the session `key`, and return how many rounds it had."""
        if not os.path.exists(self._path):
            return 0
        with self._transaction() as database:
            rounds = _board(database, key).seq
            database.execute("DELETE FROM boards WHERE session = ?", (json.dumps(key),))
        return rounds

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=_WAIT, isolation_level=None)) as database:
                database.execute("BEGIN IMMEDIATE")
                database.execute("CREATE TABLE IF NOT EXISTS boards (session TEXT PRIMARY KEY, board TEXT)")
                yield database
                database.execute("COMMIT")
        except (OSError, sqlite3.Error) as error:
            raise StoreError(
                f"The guard cannot count in {self._path}: {getattr(error, 'strerror', None) or error}. "
                "Delete that file, or set CTXWIN_HOME to a writable folder."
            ) from error


def _board(database: sqlite3.Connection, key: SessionKey) -> Board:
    row = database.execute("SELECT board FROM boards WHERE session = ?", (json.dumps(key),)).fetchone()
    return Board.from_data(json.loads(row[0])) if row else Board()
