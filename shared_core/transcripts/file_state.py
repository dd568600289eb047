"""What is learned while one file is read."""

from collections import Counter
from datetime import datetime

from shared_core.transcripts.dates import Dates


class Reading:
    """The state of reading one file: the format asked for, its date order, and what was skipped."""

    def __init__(self, format: str | None, order: str | None) -> None:
        self.format, self.dates = format, Dates(order)
        self._counts: Counter[str] = Counter()
        self._places: dict[str, str] = {}

    def note(self, what: str, place: str) -> None:
        """Record something that was left out or changed. `what` holds none of a message's text."""
        self._counts[what] += 1
        self._places.setdefault(what, place)

    def time(self, value: object, place: str) -> datetime | None:
        """Parse the time stamp `value`, found at `place`. None if it is empty or has no date."""
        if value is None or value == "":
            return None
        if isinstance(value, datetime):
            return value
        if (time := self.dates.read(value, place)) is None:
            self.note("Skipped a time of day that has no date", place)
        return time

    def notes(self) -> list[str]:
        """A warning for each kind of thing that was noted, with its first position and its count."""
        sentences = []
        for what, count in self._counts.items():
            more = f" and {count - 1:,} more" if count > 1 else ""
            sentences.append(f"{what} ({self._places[what] or 'the top level'}{more}).")
        return sentences
