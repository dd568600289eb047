"""Read-only access to a session's log, for the code that decides what a prompt or a checkpoint holds."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from shared_core.engine.budget import Frame, frame_for
from shared_core.engine.view import View, view_of
from shared_core.errors import InvalidOptionError
from shared_core.notes import NotesFolder, notes_for
from shared_core.options.settings import Settings
from shared_core.records import Checkpoint, Entry, Head, SessionKey
from shared_core.stores.base import StoreReader
from shared_core.strategies.steps import counted

if TYPE_CHECKING:
    from shared_core.engine.mode import Mode

_PAGE = 64


class LogReader:
    """A session, its settings and its mode. Its `store` has no method that writes."""

    def __init__(self, store: StoreReader, key: SessionKey, settings: Settings, mode: "Mode") -> None:
        self.store, self.key, self.settings, self.mode = store, key, settings, mode
        self.annotated: Mapping[str, str] = {}
        """The effects that tools have declared in the requests so far, by name."""

    def under(self, **changes: Any) -> "LogReader":
        """The same log under other settings."""
        other = LogReader(self.store, self.key, replace(self.settings, **changes), self.mode)
        other.annotated = self.annotated
        return other

    @cached_property
    def notes(self) -> NotesFolder | None:
        """The notes of the session's user."""
        return notes_for(self.settings.notes, self.key.user_id)

    def view_at(self, head: Head, checkpoint: Checkpoint | None) -> View:
        entries = self.store.fetch(self.key, checkpoint.survivors) if checkpoint else []
        entries += self.store.read(self.key, checkpoint.upto + 1 if checkpoint else 1, head.seq)
        return view_of(head, checkpoint, entries, self.settings)

    def before(self, seq: int, tokens: int) -> list[Entry]:
        """The newest entries up to message `seq` that together exceed `tokens`, or all of them if fewer."""
        counter = self.settings.counter
        found: list[Entry] = []
        while seq > 0 and tokens >= 0:
            for entry in reversed(self.store.read(self.key, max(1, seq - _PAGE + 1), seq)):
                found.append(entry if entry.counter == counter.name else counted(entry.message, counter))
                tokens -= found[-1].tokens
                if tokens < 0 and entry.message.role != "tool":
                    return found[::-1]
            seq -= _PAGE
        while found and seq > 0 and found[-1].message.role == "tool":
            found.pop()  # Their call is on the page before.
        return found[::-1]

    def now(self) -> datetime:
        now = self.settings.clock()
        if not isinstance(now, datetime):
            raise InvalidOptionError(f"clock must return a datetime, not {type(now).__name__}.")
        return now

    def frame(self, view: View) -> Frame:
        """The `Frame` of a request for `view` with no tools and no reserved tokens."""
        return frame_for(self.settings.budget, self.settings.counter, view.systems.fixed)
