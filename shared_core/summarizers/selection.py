"""Chooses the items that stay when a summary must fit, and the wording of each."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from shared_core.counters.base import TokenCounter
from shared_core.records import Entry, SummaryItem
from shared_core.summarizers import ranks
from shared_core.summarizers.layout import HEADINGS, body, framed, line_of, render, section_of
from shared_core.text.shrink import shrink

SHARE_BESIDE_PROSE = 0.5
"""Of the room, what the ledger and the user's rules may take before a model's notes get theirs."""
_SHARE_BESIDE_WORK = 0.3
"""Of the room, what sentences may take before the ledger gets its own."""
_HALF_LIFE = 30
"""The age, in messages, at which an item has lost half of what being recent adds."""
_LEAST_PROSE = 4
_TALLY_TOKENS = 14
_EMPTY = framed("")


class Measured(tuple[SummaryItem, ...]):
    """Items that were counted as a whole, so that nobody has to count them again."""

    entry: Entry | None = None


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
    packer = _Packer(items, room, counter)
    places = {kind: [n for n, item in enumerate(items) if item.kind == kind] for kind in _UNRANKED}
    for place in sorted(places["protected"], key=lambda n: (items[n].last, n), reverse=True):
        packer.take(place)
    for place in places["tally"]:
        packer.take(place)
    offers = _offers(items)
    for_sentences = int(room * _SHARE_BESIDE_WORK) if any(item.calls for item in items) else room
    if places["prose"]:
        packer.fill(offers, int(packer.room * SHARE_BESIDE_PROSE), for_sentences)
        for place in places["prose"]:
            packer.take_cut(place)
    if for_sentences < room:
        packer.fill(offers, packer.room, for_sentences)
    packer.fill(offers, packer.room, packer.room)
    return sorted(map(packer.taken.__getitem__, sorted(packer.taken)), key=attrgetter("first"))


_UNRANKED = ("protected", "tally", "prose")


def _offers(items: Sequence[SummaryItem]) -> list[tuple[int, int]]:
    """Each item's place with each of its wordings, best first. Wording 0 is the shortest."""
    horizon = _HALF_LIFE + max([item.last for item in items], default=0)
    ranked = []
    for place, item in enumerate(items):
        if item.kind not in _UNRANKED:
            recent = _HALF_LIFE / (horizon - item.last)
            if item.lasting:
                rank = max(item.score, ranks.RULE) + ranks.RECENCY + recent / 100
            else:
                rank = item.score + ranks.RECENCY * recent
            ranked += [(rank - ranks.DETAIL * n, place, n) for n in range(len(item.shorter) + 1)]
    return [(place, wording) for _, place, wording in sorted(ranked, reverse=True)]


class _Packer:
    """Takes items while there is room, and counts an item only when it has a chance."""

    def __init__(self, items: Sequence[SummaryItem], room: int, counter: TokenCounter) -> None:
        self.items, self.room, self.count = items, room, counter.text
        self.taken: dict[int, SummaryItem] = {}
        self._sections: set[str] = set()
        self._requests = ""
        self._amendments: dict[str, list[int]] = {}
        for place, item in enumerate(items):
            if item.amends:
                self._amendments.setdefault(item.amends, []).append(place)

    def fill(self, offers: Iterable[tuple[int, int]], most: int, for_sentences: int) -> None:
        """Take offers until `most` tokens are spent, of which sentences may have `for_sentences`."""
        floor = self.room - most
        refused = -1  # The newest request that did not fit. An older one would pass for the latest.
        for place, wording in offers:
            item, spare = self.items[place], self.room - floor
            if spare < 3:
                break
            if item.kind == "sentence":
                for_sentences -= self.take(place, wording, min(spare, for_sentences))
            elif item.kind != "request":
                self.take(place, wording, spare)
            elif item.last > refused or item.score >= ranks.TASK:
                self.take(place, wording, spare)
                refused = refused if place in self.taken else max(refused, item.last)

    def take(self, place: int, wording: int = 0, most: int | None = None) -> int:
        """Take a wording of the item, with all that amends it, if that fits. Returns what it cost."""
        item, held = self.items[place], self.taken.get(place)
        most = self.room if most is None else most
        if held and len(held.shorter) >= wording:
            return 0
        if wording < len(item.shorter):
            text, *shorter = item.shorter[-1 - wording :]
            item = replace(item, text=text, shorter=tuple(shorter), tokens=0)
        freed = self._cost(held) if held else 0
        if len(item.text) // 8 - freed > most and item.text not in self._requests:
            return 0
        group = {n: self._counted(self.items[n]) for n in self._later(item) if n not in self.taken}
        group[place] = item = self._counted(item)
        section = section_of(item)
        heading = 0 if section in self._sections else self.count(HEADINGS[section]) + 1
        cost = sum(map(self._cost, group.values())) + heading - freed
        if cost > most:
            return 0
        self.taken.update(group)
        self.room -= cost
        self._sections.add(section)
        if item.kind == "request":
            self._requests += f"{item.text}\n"
        return cost

    def take_cut(self, place: int) -> None:
        if not self.take(place) and self.room > _LEAST_PROSE:
            text = shrink(self.items[place].text, self.room - 1, self.count, "…")
            self.taken[place] = replace(self.items[place], text=text, tokens=self.count(text))
            self.room -= self.taken[place].tokens + 1

    def _later(self, item: SummaryItem) -> list[int]:
        """The places of the items that amend `item`, and of those that amend them."""
        found = list(self._amendments.get(item.key, ()))
        for place in found:
            found += [n for n in self._amendments.get(self.items[place].key, ()) if n not in found]
        return found

    def _counted(self, item: SummaryItem) -> SummaryItem:
        if item.tokens:
            return item
        if item.kind == "tally":
            return replace(item, tokens=_TALLY_TOKENS)
        label = self.count(item.label) if item.kind == "value" else 0
        return replace(item, tokens=self.count(line_of(item)) + label)

    def _cost(self, item: SummaryItem) -> int:
        """A sentence is not printed again if its whole request is."""
        quoted = item.kind == "sentence" and item.text in self._requests
        return 0 if quoted else item.tokens + (item.kind == "read")
