"""The postings that one query needs, with all its sessions laid end to end."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

from shared_core.messages import aware
from shared_core.recall.query import SITTING
from shared_core.stores.base import Matches

LONGEST_SITTING = 48  # messages


class Index:
    """A message is known by its *place*: its `seq` plus the lengths of the sessions before its own.

    The sessions are in the order in which they ended. The current one comes last, and is cut off at `before`.
    """

    def __init__(self, found: Mapping[str, Matches], current: str, before: int | None) -> None:
        self.size = 0
        self._names = sorted(found, key=lambda name: (name == current, _ended(found[name]), name))
        self._offsets: list[int] = []
        self._postings: dict[int, Sequence[int]] = {}
        joined: dict[int, array[int]] = {}
        for name in self._names:
            last, postings, _ = found[name]
            if name == current and before is not None and before <= last:
                last = max(0, before - 1)
                postings = {key: _up_to(values, last) for key, values in postings.items()}
            if len(found) == 1:
                self._postings.update(postings)
            else:
                shift = (self.size << 8).__add__
                for key, values in postings.items():
                    joined.setdefault(key, array("Q")).extend(map(shift, values))
            self._offsets.append(self.size)
            self.size += last
        self._postings.update(joined)

    def postings(self, term: int) -> Sequence[int]:
        return self._postings.get(term, ())

    def source(self, place: int) -> tuple[str, int]:
        """The session and the `seq` of the message at `place`."""
        n = bisect_left(self._offsets, place) - 1
        return self._names[n], place - self._offsets[n]

    def spans(self) -> dict[str, range]:
        """Each session's places."""
        ends = [*self._offsets[1:], self.size]
        return {name: range(self._offsets[n] + 1, ends[n] + 1) for n, name in enumerate(self._names)}

    def sitting(self, place: int) -> range:
        """The run of messages around `place` that has no long pause."""
        starts = self.postings(SITTING)
        n = bisect_right(starts, place << 8 | 255)
        session = bisect_left(self._offsets, place)
        first = max(starts[n - 1] >> 8 if n else 1, self._offsets[session - 1] + 1)
        last = self._offsets[session] if session < len(self._offsets) else self.size
        return range(first, min(starts[n] >> 8, last + 1) if n < len(starts) else last + 1)


def stretch(sitting: range, place: int) -> range:
    """The part of `sitting` that is scored as one with `place`: a chat may have no pauses at all."""
    first = (place - sitting.start) // LONGEST_SITTING * LONGEST_SITTING
    return sitting[first : first + LONGEST_SITTING]


def within(postings: Sequence[int], places: range) -> Sequence[int]:
    return postings[bisect_left(postings, places.start << 8) : bisect_left(postings, places.stop << 8)]


def code_at(postings: Sequence[int], place: int) -> int | None:
    """The low byte of the posting at `place`, if there is one."""
    n = bisect_left(postings, place << 8)
    return postings[n] & 255 if n < len(postings) and postings[n] >> 8 == place else None


def _ended(session: Matches) -> float:
    return aware(session.time).timestamp() if session.time else 0.0


def _up_to(postings: Sequence[int], last: int) -> Sequence[int]:
    if postings and postings[-1] >> 8 > last:
        return postings[: bisect_left(postings, last + 1 << 8)]
    return postings
