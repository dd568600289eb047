"""One session's log in a store: appends messages, commits checkpoints and keeps the current view."""

from collections.abc import Sequence

from shared_core.engine.log_reader import LogReader
from shared_core.engine.mode import Mode
from shared_core.engine.view import View, extended
from shared_core.errors import BudgetError, CtxwinError, warn
from shared_core.messages import SYSTEM_ROLES, Message, evolve
from shared_core.options.settings import Settings
from shared_core.prompt import Prompt
from shared_core.records import Checkpoint, Entry, Head, SessionKey
from shared_core.runtime.monitor import Monitor
from shared_core.runtime.replay import once
from shared_core.stores.base import Store
from shared_core.strategies.steps import counted


class Log(LogReader):
    """Reads and writes one session.

    It needs no lock: a view is immutable, and is checked against the store's head before each use.
    """

    store: Store

    def __init__(self, store: Store, key: SessionKey, settings: Settings, mode: Mode) -> None:
        super().__init__(store, key, settings, mode)
        self.monitor = Monitor(key, settings.on_event, settings.warn_at)
        self._cached: tuple[View | None, Head, list[Entry]] = (None, Head(), [])
        """A view, and the head after the entries that this object has appended to it since."""
        self.last: tuple[Prompt, int] | None = None
        """The prompt that a host was last given, and the epoch in which it is true of the log."""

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

    def first_view(self) -> View:
        """Like `view`, but an async call that is run again after an await gets the view of its first run.

        Otherwise each new message would restart a summary that is being awaited.
        """
        return once((self, "view"), self.view)

    def append(self, messages: Sequence[Message]) -> list[Message]:
        if not messages:
            return []
        entries = self.entries_for(messages)
        for message in messages:
            if message.pinned or message.role in SYSTEM_ROLES:
                self.admit(self.view(), entries)
                break
        head, stored = self.store.append(self.key, entries)
        if (last := self.last) and not last[1]:  # A session has no epoch before its first message.
            self.last = (last[0], head.epoch)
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

    def write_notes(self, view: View) -> None:
        """Save the session's summary in the notes folder, if there is one. A failure is only a warning."""
        if self.notes is None:
            return
        try:
            self.notes.write_summary(
                self.mode.notes_summary(self, view, self.notes.latest_summary()),
                session_id=self.key.session_id,
                now=self.now(),
                only_if=lambda: self.store.head(self.key).epoch == view.head.epoch,
            )
        except CtxwinError as error:
            warn(f"The latest summary was not written: {error}")

    def entries_for(self, messages: Sequence[Message]) -> list[Entry]:
        self.settings.limits.check(messages)
        counter, now = self.settings.counter, self.now()
        return [counted(m if m.created_at else evolve(m, created_at=now), counter) for m in messages]

    def admit(self, view: View, entries: Sequence[Entry]) -> None:
        """Raise `BudgetError` if a system prompt or pin among `entries` would leave too little room."""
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
