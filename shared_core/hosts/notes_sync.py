"""Delete a thread's summary files when its messages are edited or removed."""

from collections.abc import Callable
from datetime import datetime

from shared_core.notes import NotesFolder
from shared_core.records import SessionKey
from shared_core.runtime.cache import BoundedCache

_REMEMBERED = 4096


class LaneNotes(NotesFolder):
    """A notes folder that writes summaries only while `writable`, so a stale `Lane` cannot write any."""

    writable = False

    def write_summary(
        self, text: str, *, session_id: str, now: datetime, only_if: Callable[[], bool] = lambda: True
    ) -> None:
        if self.writable:
            super().write_summary(
                text, session_id=session_id, now=now, only_if=lambda: self.writable and only_if()
            )


class Trails:
    """Each thread's trail: the length and hash of its list at the last prompt."""

    def __init__(self) -> None:
        self._last: BoundedCache[SessionKey, tuple[str, str]] = BoundedCache(_REMEMBERED)

    def departs(self, key: SessionKey, saved: str, follows: Callable[[str], bool]) -> bool:
        """Whether the list was edited since the host `saved` its trail, or since the trail kept here."""
        checked, own = self._last.get(key) or ("", "")
        return not all(map(follows, filter(None, (own, saved if saved != checked else ""))))

    def keep(self, key: SessionKey, saved: str, trail: str) -> None:
        """Remember `trail`, and that `saved` was checked: a host gives it again when it retries a call."""
        self._last.put(key, (saved, trail))
