"""Finds texts that nearly copy another, and lists the differences, in time linear in their length."""

import heapq
import re
from collections.abc import Iterator, Sequence
from zlib import crc32

_UNSPACED = "\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3\u3041-\u30ff\u3400-\u9fff\U00020000-\U000323af"
_PART = rf"[^\s!-/:-@\[-^`{{-~\u2010-\u2027\u3001-\u3011！（），：；？،؛؟।{_UNSPACED}]+"
_UNIT = re.compile(rf"[-+$]?{_PART}(?:(?:[-./:@']|(?<=\d),(?=\d)){_PART})*%?|\n[ \t]*|\S")
_CHARACTER = re.compile(f"[{_UNSPACED}]")
_DIGIT = re.compile(r"\d")
_BREAKS = frozenset(",;.!?{}[]\n，；。！？、،؛।")

_MARKS = 6
_TRIED = 3
_REACH = 24
"""The most units that one difference may span, in both texts together."""
_MOST_CHANGED = 0.35
_MOST_DIFFERENCES = 200
_LABEL_WORDS = 3


class Wording:
    """A text in units: words, values, punctuation, and single characters of scripts without spaces."""

    def __init__(self, text: str) -> None:
        found = list(_UNIT.finditer(text))
        self.text, self.units = text, [match[0] for match in found]
        self._starts = [match.start() for match in found]
        shape = ["0" if _DIGIT.search(unit) else unit for unit in self.units]
        runs = {" ".join(run) for run in zip(shape, shape[1:], shape[2:], strict=False)}
        # Texts that share most runs very likely share one of their lowest hashes.
        self.marks = heapq.nsmallest(_MARKS, (crc32(run.encode(errors="replace")) for run in runs))

    @property
    def opening(self) -> str:
        """The first few words, by which a reader can recognise the text."""
        end, words = 0, 0.0
        while end < len(self.units) and words < 4:
            end, words = end + 1, words + _weight(self.units[end])
        return " ".join(self.span(0, end)[:40].split())

    def span(self, start: int, end: int) -> str:
        """The text of the units from `start` up to `end`."""
        return self.text[self._starts[start] : self._end(end)] if start < end else ""

    def labelled(self, start: int, end: int) -> str:
        """The text of the units from `start` up to `end`, with a few nearby words that identify them."""
        first, last = start - self._reach(start - 1, -1, _LABEL_WORDS), end
        last += self._reach(end, 1, 1 if first < start else _LABEL_WORDS)
        label, shown = self.span(first, start), " ".join(self.span(first, last).split())
        if label and self.text.count(label) > 1:
            return f"{shown} (#{self.text.count(label, 0, self._end(start))})"
        return shown

    def _end(self, end: int) -> int:
        return self._starts[end - 1] + len(self.units[end - 1])

    def _reach(self, place: int, way: int, words: float) -> int:
        count = 0
        while words > 0 and count < 12 and 0 <= place < len(self.units):
            if self.units[place][0] in _BREAKS:
                break
            place, count, words = place + way, count + 1, words - _weight(self.units[place])
        return count


class Originals:
    """An index of texts, in which the original of a near-copy can be looked up."""

    def __init__(self) -> None:
        self._by_mark: dict[int, list[tuple[int, Wording]]] = {}

    def add(self, number: int, wording: Wording) -> None:
        """Index `wording` under the caller's `number`."""
        for mark in wording.marks:
            bucket = self._by_mark.setdefault(mark, [])
            bucket[:] = [*bucket[-_TRIED:], (number, wording)]

    def like(self, wording: Wording) -> Iterator[tuple[int, Wording, list[str]]]:
        """Each original that `wording` nearly copies, with the differences. The likeliest come first."""
        found = [pair for mark in wording.marks for pair in self._by_mark.get(mark, ())]
        for number, original in sorted(dict.fromkeys(found), key=found.count, reverse=True)[:_TRIED]:
            if (listed := differences(wording, original)) is not None:
                yield number, original, listed


def differences(copy: Wording, original: Wording) -> list[str] | None:
    """What `copy` says in place of `original`, in order. None if they are not near-copies."""
    ours, theirs = copy.units, original.units
    spare, here, there = _MOST_CHANGED * len(ours), 0, 0
    listed: list[str] = []
    while here < len(ours) or there < len(theirs):
        if here < len(ours) and there < len(theirs) and ours[here] == theirs[there]:
            here, there = here + 1, there + 1
            continue
        gap = _gap(ours, here, theirs, there)
        if gap is None or (spare := spare - max(gap)) < 0 or len(listed) == _MOST_DIFFERENCES:
            return None
        shown = copy.labelled(here, here + gap[0])
        if gap[1] > gap[0]:
            shown += f" (without “{original.span(there, there + gap[1]).strip()}”)"
        listed.append(shown.strip())
        here, there = here + gap[0], there + gap[1]
    return listed


def _gap(ours: Sequence[str], here: int, theirs: Sequence[str], there: int) -> tuple[int, int] | None:
    """The fewest units to pass in each text before they agree again, or both end."""
    for total in range(1, _REACH + 1):
        for mine in range(max(0, total - len(theirs) + there), min(total, len(ours) - here) + 1):
            a, b = here + mine, there + total - mine
            if ours[a : a + 3] == theirs[b : b + 3]:
                return mine, total - mine
    return None


def _weight(unit: str) -> float:
    if _CHARACTER.match(unit):
        return 0.5
    return float(unit.isalnum() or len(unit.strip()) > 1)
