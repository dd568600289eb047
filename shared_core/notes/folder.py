"""NotesFolder: one user's notes."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from shared_core.errors import InvalidOptionError
from shared_core.notes import names, summaries
from shared_core.notes.marks import SUMMARY_BYTES, shown
from shared_core.notes.names import NotesError
from shared_core.notes.reader import Reader
from shared_core.notes.starter import starter_files
from shared_core.notes.writer import also_as, locked, write_draft

_LIMITS = {names.INDEX: 1023, names.LATEST: SUMMARY_BYTES}


class NoteFile(NamedTuple):
    """One file of a notes folder, as `NotesFolder.files()` lists it."""

    name: str
    """Its path from the user's folder, with `/`."""
    size: int
    """Its size in bytes."""
    limit: int | None
    """The most bytes that it should have, if there is a limit."""

    @property
    def too_long(self) -> bool:
        """Whether `size` is over `limit`."""
        return self.limit is not None and self.size > self.limit


class NotesFolder:
    """A folder of Markdown notes that people edit, and to which ctxwin writes session summaries.

    With a `user_id`, it is that user's own folder below `users/`. Each read returns the file as it is at that
    moment, or "" if there is none.
    """

    def __init__(self, path: str | os.PathLike[str], user_id: str | None = None) -> None:
        given = os.fsdecode(path) if isinstance(path, str | os.PathLike) else ""
        if not given.strip() or "\0" in given:
            raise InvalidOptionError(f"notes must be the path of a folder, not {path!r:.60}.")
        if user_id is not None:
            _check_id("user_id", user_id)
        self.root, self.user_id = Path(os.path.realpath(os.path.expanduser(given))), user_id
        if os.path.isfile(self.root):
            raise InvalidOptionError(f"notes must be a folder, and {self.root} is a file.")
        self.path = self.root if user_id is None else self.root / names.USERS / names.user_folder(user_id)
        self._reader = Reader()
        self._types: tuple[str, Mapping[str, Any] | None] = ("", None)

    def for_user(self, user_id: str | None) -> NotesFolder:
        """The folder of the user `user_id`, under the same root."""
        return self if user_id == self.user_id else NotesFolder(self.root, user_id)

    def init(self) -> list[str]:
        """Create the starter files that are missing, and return their names."""
        created = []
        with locked(self.path / names.SESSIONS) as draft:
            for name, text in starter_files().items():
                if not os.path.lexists(path := self.path / name):
                    names.direct(path.parent).mkdir(exist_ok=True)
                    write_draft(draft, text)
                    if also_as(draft, path):
                        created.append(name)
        return created

    def index(self) -> str:
        """The text of `index/INDEX.md`, which the task policy sends with every request."""
        return self._text(names.INDEX)

    def rules(self) -> str:
        """The text of `index/RULES.md`, the guidelines for people who edit the notes."""
        return self._text(names.RULES)

    def notes(self, domain: str) -> str:
        """The text of `<domain>/<domain>.md`."""
        return self._text(names.domain_file(domain))

    def latest_summary(self) -> str:
        """The text of `sessions/latest-summary.md`."""
        return self._text(names.LATEST)

    def task_types(self) -> Mapping[str, Any] | None:
        """What `index/tasks.json` holds, or None. It is the same object until the file changes."""
        text, types = self._text(names.TASKS), self._types
        if text != types[0]:
            types = self._types = (text, _parsed(text, self.path / names.TASKS) if text else None)
        return types[1]

    def files(self) -> list[NoteFile]:
        """The index, domain and session files that exist, in order of name."""
        found = []
        for folder in _children(self.path):
            known = folder.name in ("index", names.SESSIONS)
            paths = _children(folder) if known else [folder / f"{folder.name}.md"]
            for path in paths if known or names.is_domain(folder.name) else ():
                name = f"{folder.name}/{path.name}"
                if path.suffix in (".md", ".json") and names.is_direct(path) and os.path.isfile(path):
                    found.append(NoteFile(name, path.stat().st_size, _LIMITS.get(name)))
        return sorted(found)

    def write_summary(
        self, text: str, *, session_id: str, now: datetime, only_if: Callable[[], bool] = lambda: True
    ) -> None:
        """Make `text`, cut to 2 KB, the latest summary, and archive the one before. Blank text does nothing.

        `only_if` is asked while no `forget` can run, so that it can refuse text that was just forgotten.
        """
        _check_id("session_id", session_id)
        if not isinstance(text, str) or not isinstance(now, datetime):
            kinds = f"{type(text).__name__} and {type(now).__name__}"
            raise InvalidOptionError(f"text must be a string and now a datetime, not {kinds}.")
        if text.strip():
            summaries.write(self.path / names.LATEST, text, session_id, now.date(), only_if)

    def forget(self, session_id: str) -> int:
        """Delete the summaries that hold this session's text, and return how many.

        One that a person has edited stays, and a warning names it.
        """
        _check_id("session_id", session_id)
        return summaries.forget(self.path / names.SESSIONS, session_id)

    def forget_all(self) -> int:
        """Like `forget`, for every session of this user. Returns how many summaries were deleted."""
        return summaries.forget(self.path / names.SESSIONS, None)

    def __repr__(self) -> str:
        return f"NotesFolder({str(self.root)!r}, user_id={self.user_id!r})"

    def _text(self, name: str) -> str:
        return shown(self._reader.text(self.path / name))


def notes_for(notes: NotesFolder | str | os.PathLike[str] | None, user_id: str | None) -> NotesFolder | None:
    """The folder of `user_id` under the `notes` option, or None if that is None."""
    if notes is None:
        return None
    return notes.for_user(user_id) if isinstance(notes, NotesFolder) else NotesFolder(notes, user_id)


def _check_id(name: str, value: object) -> None:
    if not isinstance(value, str) or not value:
        raise InvalidOptionError(f"{name} must be a string that is not empty, not {value!r:.60}.")


def _children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir()) if folder.is_dir() and names.is_direct(folder) else []
    except OSError as error:
        raise NotesError(f"{folder} cannot be listed: {error.strerror}.") from error


def _parsed(text: str, path: Path) -> Mapping[str, Any]:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise NotesError(f"{path} is not JSON: {error.msg}, line {error.lineno}. Correct it.") from None
    except (RecursionError, ValueError):
        data = None
    if not isinstance(data, dict):
        raise NotesError(f"{path} must hold one JSON object, with a key for each task type.")
    return data
