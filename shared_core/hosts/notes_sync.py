"""Keeping what has left a host's list out of the notes folder's summaries."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from datetime import datetime

from shared_core.notes import NotesFolder
from shared_core.records import SessionKey

_REMEMBERED = 4096


class LaneNotes(NotesFolder):
    """A lane's notes. They take a summary only while `writable`, which is while it could be forgotten."""

    writable = False

    def write_summary(
        self, text: str, *, session_id: str, now: datetime, only_if: Callable[[], bool] = lambda: True
    ) -> None:
        if self.writable:
            super().write_summary(
                text, session_id=session_id, now=now, only_if=lambda: self.writable and only_if()
            )


class Trails:
    """The list that each thread had at its last prompt, as a length and a hash."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: OrderedDict[SessionKey, tuple[str, str]] = OrderedDict()

    def departs(self, key: SessionKey, saved: str, follows: Callable[[str], bool]) -> bool:
        """Whether the list has left the trail `saved` by the host, or the one that this process saw."""
        with self._lock:
            checked, own = self._last.get(key, ("", ""))
        return not all(map(follows, filter(None, (own, saved if saved != checked else ""))))

    def keep(self, key: SessionKey, saved: str, trail: str) -> None:
        """`saved` is dealt with: a host gives it again when it retries a call."""
        with self._lock:
            self._last[key] = (saved, trail)
            self._last.move_to_end(key)
            if len(self._last) > _REMEMBERED:
                self._last.popitem(last=False)
