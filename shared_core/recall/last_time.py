"""Finds the messages that "last time" means: the previous sitting, or run of messages with no long pause."""

from datetime import datetime

from shared_core.messages import aware
from shared_core.recall.index import Index
from shared_core.recall.reader import Reader
from shared_core.text.index.postings import PAUSE

_MOST_MESSAGES = 48


def last_sitting(reader: Reader, index: Index, current: str, now: datetime | None) -> range:
    """The places of the last messages of the previous sitting, in this session or another."""
    lasts = [span[-1] for span in index.spans().values() if span]
    # Sessions are in the order in which they ended, so the newest that have a time will do.
    times: dict[int, float] = {}
    for place in reversed(lasts):
        times.update(_times(reader, index, [place]))
        if len(times) == 2:
            break
    if lasts and index.source(lasts[-1])[0] == current:
        ended = times.get(lasts[-1])
        if not (now and ended and aware(now).timestamp() - ended > PAUSE.total_seconds()):
            earlier = index.sitting(lasts.pop()).start - 1
            if earlier in index.spans()[current]:
                lasts.append(earlier)
                times.update(_times(reader, index, [earlier]))
    if not lasts:
        return range(0)
    sitting = index.sitting(max(lasts, key=lambda place: (times.get(place, 0.0), place)))
    return sitting[-_MOST_MESSAGES:]


def _times(reader: Reader, index: Index, places: list[int]) -> dict[int, float]:
    times = {place: entry.message.created_at for place, _, entry in reader.fetch(index, places)}
    return {place: aware(time).timestamp() for place, time in times.items() if time}
