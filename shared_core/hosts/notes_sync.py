"""Keeping what has left a host's list out of the notes folder's summaries."""

from collections.abc import Callable
from datetime import datetime

from shared_core.notes import NotesFolder
from shared_core.records import SessionKey
from shared_core.runtime.cache import BoundedCache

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
        self._last: BoundedCache[SessionKey, tuple[str, str]] = BoundedCache(_REMEMBERED)

    def departs(self, key: SessionKey, saved: str, follows: Callable[[str], bool]) -> bool:
        """Whether the list has left the trail `saved` by the host, or the one that this process saw."""
        checked, own = self._last.get(key) or ("", "")
        return not all(map(follows, filter(None, (own, saved if saved != checked else ""))))

    def keep(self, key: SessionKey, saved: str, trail: str) -> None:
        """`saved` is dealt with: a host gives it again when it retries a call."""
        self._last.put(key, (saved, trail))
