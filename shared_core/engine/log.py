"""One session's log in a store, with its view kept up to date."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from shared_core.engine.budget import Frame, frame_for
from shared_core.engine.view import View, extended, view_of
from shared_core.errors import BudgetError, InvalidOptionError
from shared_core.messages import SYSTEM_ROLES, Message, evolve
from shared_core.notes import NotesFolder, notes_for
from shared_core.options.settings import Settings
from shared_core.records import Checkpoint, Entry, Head, SessionKey
from shared_core.runtime.monitor import Monitor
from shared_core.stores.base import Store
from shared_core.strategies.steps import counted

_PAGE = 64


class Log:
    """Needs no lock: a view is immutable, and is checked against the store's head before each use."""

    def __init__(self, store: Store, key: SessionKey, settings: Settings) -> None:
        self.store, self.key, self.settings = store, key, settings
        self.monitor = Monitor(key, settings.on_event, settings.warn_at)
        self._cached: tuple[View | None, Head, list[Entry]] = (None, Head(), [])
        """A view, and the head after the entries that this object has appended to it since."""

    @cached_property
    def notes(self) -> NotesFolder | None:
        """The notes of the session's user."""
        return notes_for(self.settings.notes, self.key.user_id)

    def view(self) -> View:
        view, known, appended = self._cached
        head = self.store.head(self.key)
        if view and appended:
            view = extended(view, known, appended, self.settings)
        while view is None or view.head != head:
            if view and _follows(view.head, head):
                entries = self.store.read(self.key, view.head.seq + 1, head.seq)
                view = extended(view, head, entries, self.settings)
            else:
                view = self.view_at(head, self.store.checkpoint(self.key, head.checkpoint))
            # Messages may have been replaced between the reads. Appends do no harm.
            if (now := self.store.head(self.key)).epoch != head.epoch:
                view, head = None, now
        self._cached = (view, head, [])
        return view

    def view_at(self, head: Head, checkpoint: Checkpoint | None) -> View:
        entries = self.store.fetch(self.key, checkpoint.survivors) if checkpoint else []
        entries += self.store.read(self.key, checkpoint.upto + 1 if checkpoint else 1, head.seq)
        return view_of(head, checkpoint, entries, self.settings)

    def before(self, seq: int, tokens: int) -> list[Entry]:
        """The entries up to `seq`, from far enough back to exceed `tokens` or from the start."""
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

    def append(self, messages: Sequence[Message]) -> list[Message]:
        if not messages:
            return []
        entries = self.entries_for(messages)
        for message in messages:
            if message.pinned or message.role in SYSTEM_ROLES:
                self.admit(self.view(), entries)
                break
        head, stored = self.store.append(self.key, entries)
        view, known, appended = self._cached
        if (
            view
            and _follows(known, head)
            and head.seq - known.seq == len(stored)
            and head.tokens - view.head.tokens <= self.settings.budget
        ):
            self._cached = (view, head, appended + stored)
        return [entry.message for entry in stored]

    def commit(self, checkpoint: Checkpoint, view: View) -> bool:
        """Store `checkpoint`, whose view is `view`, unless another writer came first."""
        if not self.store.commit(self.key, checkpoint, view.head.epoch):
            return False
        self._cached = (view, view.head, [])
        self.monitor.compacted(checkpoint.event)
        return True

    def entries_for(self, messages: Sequence[Message]) -> list[Entry]:
        self.settings.limits.check(messages)
        counter, now = self.settings.counter, self.now()
        return [counted(m if m.created_at else evolve(m, created_at=now), counter) for m in messages]

    def now(self) -> datetime:
        now = self.settings.clock()
        if not isinstance(now, datetime):
            raise InvalidOptionError(f"clock must return a datetime, not {type(now).__name__}.")
        return now

    def frame(self, view: View) -> Frame:
        """What a request with no tools and nothing reserved leaves for `view`."""
        return frame_for(self.settings.budget, self.settings.counter, view.systems.fixed)

    def admit(self, view: View, entries: Sequence[Entry]) -> None:
        """Refuse a system prompt or a pin that would leave the session unusable."""
        settings = self.settings
        view = extended(view, view.head, entries, settings)
        room = self.frame(view).room
        pins = [*view.systems.later, *(entry for step in view.steps for entry in step.entries)]
        pinned = sum(entry.tokens for entry in pins if entry.message.pinned)
        if pinned > room // 2 and any(entry.message.pinned for entry in entries):
            raise BudgetError(
                f"The pinned messages would take {pinned:,} tokens, over half of the {room:,} that the "
                "budget leaves for the conversation. Pin less, or raise max_tokens. Nothing was stored."
            )


def _follows(old: Head, new: Head) -> bool:
    """Whether only appends lie between two heads."""
    same = new.epoch == old.epoch or not (old.seq or old.checkpoint)
    return same and new.checkpoint == old.checkpoint and new.seq >= old.seq
