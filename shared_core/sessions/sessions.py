"""`Sessions`, which lists, deletes, exports and restores whole conversations."""

from __future__ import annotations

import builtins
import os
import re
import threading
from collections.abc import Iterable, Iterator
from types import EllipsisType
from typing import IO, TYPE_CHECKING, Literal

from shared_core.engine.edits import forget_descendants
from shared_core.errors import InvalidOptionError, StoreError
from shared_core.notes import NotesFolder, notes_for
from shared_core.options.settings import session_key
from shared_core.records import SessionKey
from shared_core.runtime.threads import twin
from shared_core.sessions import export as exporting
from shared_core.sessions import files
from shared_core.sessions.errors import SessionFileError
from shared_core.sessions.parser import parse
from shared_core.stores import open_store
from shared_core.stores.base import SessionInfo, Store

if TYPE_CHECKING:
    from typing_extensions import Self

_NOT_A_FILE = re.compile(r"\s*[A-Za-z][A-Za-z0-9+.-]+:/|:memory:$|\s*$")


class Sessions:
    """Lists, forgets, exports and restores the sessions of a store.

    `store` is a SQLite path, a `postgresql://` URL or a store object, such as `window.store`. Only
    `restore` creates a SQLite file. Each method has an async twin whose name starts with `a`.
    Given the `notes` folder, forgetting also deletes the summaries that were written to it.
    """

    def __init__(
        self,
        store: Store | str | os.PathLike[str],
        *,
        notes: NotesFolder | str | os.PathLike[str] | None = None,
    ) -> None:
        if store is None:
            raise InvalidOptionError("store must be a path, a URL or a store object, such as window.store.")
        self._given, self._notes = store, notes_for(notes, None)
        self._path = _sqlite_path(store)
        self._store = None if self._path else open_store(store)
        self._lock = threading.Lock()

    def list(self, user_id: str | EllipsisType | None = ...) -> builtins.list[SessionInfo]:
        """List the sessions, in order of their ids.

        By default all are listed. A `user_id` selects that user's, and None those that have no user.
        """
        if not isinstance(user_id, EllipsisType):
            session_key("any", user_id)
        return self._open().sessions(user_id)

    def forget(self, session_id: str, user_id: str | None = None) -> bool:
        """Delete one session and everything derived from it. Returns whether it existed.

        As for a window, `user_id=None` means the session that has no user, and never every user's.
        """
        key = session_key(session_id, user_id)
        return forget_descendants.drop(self._open(), key, self._notes_of(user_id))

    def forget_user(self, user_id: str) -> int:
        """Delete all of a user's sessions at once. Returns how many there were."""
        if not isinstance(user_id, str) or not user_id:
            way_out = (
                "Delete a session that has no user with forget(session_id)."
                if user_id in (None, "")
                else "The adapters store a number or a UUID as str(user_id), so pass that."
            )
            raise InvalidOptionError(
                f"user_id must be a string that is not empty, not {user_id!r:.60}. {way_out}"
            )
        notes = self._notes_of(user_id)
        dropped = self._open().drop_user(user_id)
        if notes:
            notes.forget_all()
        return dropped

    def export(
        self, file: files.File, *, user_id: str | EllipsisType | None = ..., session_id: str | None = None
    ) -> builtins.list[SessionInfo]:
        """Write the sessions of `list(user_id)`, or those of them with `session_id`, as JSON Lines.

        `file` is an open file, or a path, which is written whole or not at all. Returns what was written.
        """
        if session_id is not None:
            session_key(session_id, None)
        keys = [SessionKey(*info[:2]) for info in self.list(user_id) if session_id in (None, info.session_id)]
        if session_id is not None and not keys:
            owner = f" of user {user_id!r:.60}" if isinstance(user_id, str) else ""
            raise InvalidOptionError(f"There is no session {session_id!r:.60}{owner}. Nothing was written.")
        store = self._open()
        own = getattr(store, "path", None)
        if own and _sqlite_path(file) in (own, f"{own}-wal", f"{own}-shm"):
            raise InvalidOptionError("file is the store itself. Give another path, such as 'sessions.jsonl'.")
        with files.writer(file) as write:
            return exporting.export(store, keys, write)

    def restore(
        self, file: files.File, *, if_exists: Literal["raise", "skip", "replace"] = "raise"
    ) -> builtins.list[SessionInfo]:
        """Import the sessions of an export, from a path or an open file. Returns those that were stored.

        The whole file is checked first. Then each session is stored in a transaction of its own. `if_exists`
        says what to do about a session that the store already has: "raise", "skip" or "replace".
        """
        if if_exists not in ("raise", "skip", "replace"):
            raise InvalidOptionError(
                f'if_exists must be "raise", "skip" or "replace", not {if_exists!r:.60}.'
            )
        # The copy lets a pipe be read twice, and keeps what is stored the same as what was checked.
        with files.spool() as copy:
            found = {session.key: session.line for session in parse(_copied(files.read_lines(file), copy))}
            store, restored = self._open(create=True), []
            for key, line in found.items() if if_exists == "raise" else ():
                if store.head(key).epoch:
                    raise _taken(key, line)
            copy.seek(0)
            for session in parse(line.decode("utf-8", "surrogatepass") for line in copy):
                if store.restore(session.key, session.contents, overwrite=if_exists == "replace"):
                    restored.append(session.info)
                elif if_exists == "raise":
                    raise _taken(session.key, session.line)
        return restored

    def close(self) -> None:
        """Close the store, unless you passed it in as an object."""
        if self._store is not None and self._store is not self._given:
            self._store.close()

    alist = twin(list)
    aforget = twin(forget)
    aforget_user = twin(forget_user)
    aexport = twin(export)
    arestore = twin(restore)
    aclose = twin(close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _notes_of(self, user_id: str | None) -> NotesFolder | None:
        if self._notes and not self._notes.root.is_dir():
            raise InvalidOptionError(f"There is no notes folder at {self._notes.root}. Check the path.")
        return notes_for(self._notes, user_id)

    def _open(self, *, create: bool = False) -> Store:
        with self._lock:
            # A mistyped path must not pass for a store in which there was nothing to forget.
            if self._path and not create and not os.path.exists(self._path):
                raise StoreError(f"There is no store at {self._path}. Check the path.")
            if self._store is None:
                self._store = open_store(self._path)
            return self._store


def _sqlite_path(store: object) -> str | None:
    """The file that `store` names, if it names one."""
    if not isinstance(store, str | os.PathLike):
        return None
    name = os.fsdecode(store)
    path = name.removeprefix("sqlite:///")
    if _NOT_A_FILE.match(path) or "\0" in path or (path != name and "?" in path):
        return None
    return os.path.realpath(os.path.expanduser(path))


def _copied(lines: Iterable[str], copy: IO[bytes]) -> Iterator[str]:
    for line in lines:
        copy.write(line.encode("utf-8", "surrogatepass") + b"\n")
        yield line


def _taken(key: SessionKey, line: int) -> SessionFileError:
    owner = "" if key.user_id is None else f" of user {key.user_id!r:.60}"
    cause = f"session {key.session_id!r:.60}{owner} is in the store already."
    return SessionFileError.at(line, f'{cause} Pass if_exists="replace" or "skip".')
