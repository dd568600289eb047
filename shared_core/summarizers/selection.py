"""Which items stay when a summary must fit."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, nextafter
from operator import attrgetter

from shared_core.counters.base import TokenCounter
from shared_core.records import Entry, SummaryItem
from shared_core.summarizers.layout import body, framed, render
from shared_core.text.shrink import shrink

LASTING = 4.0
"""From this score on, an item does not age."""
VALUE_SHARE = 0.8
"""Of the room, what values may take while sentences are waiting."""
VALUE_SHARE_BESIDE_PROSE = 0.5
_HALF_LIFE = 30
"""The age, in messages, at which an item has lost half of the point that being recent gives."""
_LEAST_PROSE = 4
_EMPTY = framed("")


class Measured(tuple[SummaryItem, ...]):
    """Items that were counted as a whole, so that nobody has to count them again."""

    entry: Entry | None = None


def is_filler(item: SummaryItem) -> bool:
    """Whether the item is there only to show that there were earlier turns."""
    return item.score < 0


def is_lasting(item: SummaryItem) -> bool:
    return item.score >= LASTING


def within(items: Sequence[SummaryItem], tokens: int, counter: TokenCounter) -> tuple[SummaryItem, ...]:
    """The best items whose rendering fits in `tokens`. Protected ones yield last, the oldest first."""
    whole = Measured(items)
    whole.entry = rendered(items, counter)
    return fitted(items, tokens, counter) if whole.entry and whole.entry.tokens > tokens else whole


def fitted(items: Sequence[SummaryItem], tokens: int, counter: TokenCounter) -> tuple[SummaryItem, ...]:
    """`within` for items that are likely to be too many: it counts only what it has chosen."""
    room, tries = room_in(tokens, counter), 0
    while chosen := best(items, room, counter):
        message = framed(body(chosen))
        size = counter.message(message)
        if size <= tokens:
            items = Measured(chosen)
            items.entry = Entry(message, size, counter.name)
            return items
        room -= max(size - tokens, 2**tries)
        tries += 1
    return ()


def rendered(items: Sequence[SummaryItem], counter: TokenCounter) -> Entry | None:
    """The summary message with its count, or None for no items."""
    if isinstance(items, Measured) and items.entry and items.entry.counter == counter.name:
        return items.entry
    message = render(items)
    return Entry(message, counter.message(message), counter.name) if message else None


def room_in(tokens: int, counter: TokenCounter) -> int:
    """What a message of `tokens` leaves for items."""
    return tokens - counter.message(_EMPTY)


def best(items: Sequence[SummaryItem], room: int, counter: TokenCounter) -> list[SummaryItem]:
    """The best items whose own counts add up to at most `room`, in the order of the conversation."""
    order = sorted(range(len(items)), key=_ranks(items).__getitem__, reverse=True)
    ranked: dict[str, list[int]] = {"protected": [], "prose": [], "value": [], "others": []}
    for place in order:
        kind = items[place].kind
        ranked[kind if kind in ("protected", "prose") else "others"].append(place)
        if kind == "value":
            ranked[kind].append(place)
    packer = _Packer(items, room, counter)
    for place in sorted(ranked["protected"], key=lambda n: (items[n].last, n), reverse=True):
        packer.take(place)
    if ranked["prose"]:
        packer.fill(ranked["value"], int(packer.room * VALUE_SHARE_BESIDE_PROSE))
        for place in ranked["prose"]:
            packer.take_cut(place)
    packer.fill(ranked["others"], int(packer.room * VALUE_SHARE))
    packer.fill(ranked["value"], packer.room)
    return sorted(map(packer.taken.__getitem__, sorted(packer.taken)), key=attrgetter("first"))


def _ranks(items: Sequence[SummaryItem]) -> list[float]:
    """Each item's score, and up to a point for being recent."""
    horizon = _HALF_LIFE + max([item.last for item in items], default=0)
    return [
        item.score + (1 + recent / 100 if item.score >= LASTING else recent)
        for item in items
        for recent in [_HALF_LIFE / (horizon - item.last)]
    ]


def _counted(item: SummaryItem, tokens: int) -> SummaryItem:
    """`replace(item, tokens=tokens)`, without a frozen dataclass's slow constructor."""
    copy = object.__new__(SummaryItem)
    vars(copy).update(vars(item), tokens=tokens)
    return copy


class _Packer:
    """Takes items while there is room, and counts an item only when it has a chance."""

    def __init__(self, items: Sequence[SummaryItem], room: int, counter: TokenCounter) -> None:
        self.items, self.room, self.count = items, room, counter.text
        self.taken: dict[int, SummaryItem] = {}
        self._labels: dict[str, int] = {}
        self._shown: set[str] = set()

    def fill(self, places: Sequence[int], for_values: int) -> None:
        corrected: set[float] = set()
        for place in places:
            if self.room < 3:
                break
            item = self.items[place]
            if item.kind == "value":
                if for_values > 0:
                    for_values -= self.take(place)
            elif item.score in corrected or not self.take(place):
                # A correction scores the least step above what it corrects, which must not stay without it.
                corrected.add(nextafter(item.score, -inf))

    def take(self, place: int) -> int:
        """Take the item if it fits, and return what it cost."""
        item = self.items[place]
        tokens, label = item.tokens, item.label
        if (tokens or len(item.text) // 6) > self.room or place in self.taken:
            return 0
        tokens = tokens or self.count(f" {item.text}")
        naming = self._labels.get(label) or self._labels.setdefault(label, self.count(label) + 1)
        if item.kind == "value":
            naming = 1 if label in self._shown else 1 + naming
        cost = tokens + naming
        if cost > self.room:
            return 0
        self.taken[place] = item if item.tokens else _counted(item, tokens)
        self.room -= cost
        self._shown.add(label)
        return cost

    def take_cut(self, place: int) -> None:
        if not self.take(place) and self.room > _LEAST_PROSE:
            text = shrink(self.items[place].text, self.room - 1, self.count, "…")
            self.taken[place] = replace(self.items[place], text=text, tokens=self.count(text))
            self.room -= self.taken[place].tokens + 1
