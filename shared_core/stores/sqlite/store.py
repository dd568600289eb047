"""`SQLiteStore`, which keeps sessions in one file."""

import os
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from shared_core.errors import InvalidOptionError
from shared_core.records import SessionKey
from shared_core.stores.scrub_scope import may_scrub
from shared_core.stores.sql.scope import Transaction
from shared_core.stores.sql.store import SQLStore
from shared_core.stores.sqlite import upkeep
from shared_core.stores.sqlite.database import ConnectionOptions, database_at

_MAX_TIMEOUT = 86_400


class SQLiteStore(SQLStore):
    """Keeps sessions in one file, which the threads and processes of one machine can share.

    `timeout` is how many seconds a write waits for another process's. A finished write survives a crash of
    the process; with `durable=True` it also survives a power cut, at the cost of a disk flush.
    A deletion rewrites the file, so that no byte of the text stays; `scrub=False` only overwrites its rows,
    as a rewind always does.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        timeout: float = 30.0,
        durable: bool = False,
        scrub: bool = True,
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InvalidOptionError(f"path must be a string or a Path, not {type(path).__name__}.")
        name = os.fsdecode(path)
        if not name.strip() or name == ":memory:" or "\0" in name or "://" in name:
            raise InvalidOptionError("A SQLite store needs the path of a file, such as 'chat.db'.")
        if type(timeout) not in (int, float) or not 0 <= timeout <= _MAX_TIMEOUT:
            raise InvalidOptionError(f"timeout must be from 0 to {_MAX_TIMEOUT:,} seconds, not {timeout!r}.")
        for option, value in (("durable", durable), ("scrub", scrub)):
            if not isinstance(value, bool):
                raise InvalidOptionError(f"{option} must be True or False, not {value!r}.")
        self.path = os.path.realpath(os.path.expanduser(name))
        self._settings = ConnectionOptions(timeout, durable, scrub)
        self._database = database_at(self.path)
        self._database.join(self, self._settings)

    @property
    def location(self) -> str:
        """The file's absolute path, with links resolved."""
        return self.path

    def __repr__(self) -> str:
        return f"SQLiteStore({self.path!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        # Frameworks deep-copy their memories, and process pools send them to workers.
        return partial(type(self), **self._settings._asdict()), (self.path,)

    def close(self) -> None:
        """Release the file. The last store to do so truncates its journal. A later call reopens it."""
        self._database.leave(self)

    def _reading(self) -> AbstractContextManager[Transaction]:
        return self._database.transaction(self, self._settings, write=False)

    def _writing(self, key: SessionKey) -> AbstractContextManager[Transaction]:
        return self._database.transaction(self, self._settings, write=True)

    def _dropping(self, db: Transaction) -> None:
        if self._settings.scrub:
            upkeep.note_rewrite_due(db)

    def _erased(self, *, deleted: bool = True) -> None:
        if may_scrub.get():
            self._database.erase(self, self._settings, deleted=deleted)
        else:
            self._database.erase_journal(self, self._settings)
