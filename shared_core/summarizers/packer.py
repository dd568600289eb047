"""Fills a summary's room with items, paying once for text that two of them share."""

from collections.abc import Sequence

from shared_core.counters.base import TokenCounter
from shared_core.records import SummaryItem, revised
from shared_core.summarizers.layout import HEADINGS, LISTED, line_of, section_of, words_in
from shared_core.text.shrink import shrink

_LEAST_PROSE = 4
_TALLY_TOKENS = 14
_MOST_CHARACTERS_A_TOKEN = 8


class Packer:
    """Tracks which items are taken into a summary, and how many tokens are left.

    Shared text is charged once, because the layout prints a name only if no other line has it, and a sentence
    only if no request has it.
    """

    def __init__(self, items: Sequence[SummaryItem], room: int, counter: TokenCounter) -> None:
        self.items, self.room, self._count = items, room, counter.text
        self.taken: dict[int, SummaryItem] = {}
        """The chosen items, by their index in `items`."""
        self._headings: set[str] = set()
        self._requests = ""
        self._shown: set[str] = set()
        self._loose: dict[str, int] = {}
        """What was paid for each name or value that is in no other line."""
        self._has_listed = any(item.kind in LISTED for item in items)
        self._amendments: dict[str, list[int]] = {}
        for place, item in enumerate(items):
            for key in item.amends.split():
                self._amendments.setdefault(key, []).append(place)

    def take(self, place: int, wording: int = 0, most: int | None = None) -> int:
        """Take `items[place]`, with the items that amend it, if that costs at most `most` tokens.

        `wording` picks a version of its text: 0 is the shortest. Returns the tokens spent.
        """
        item, held = self.items[place], self.taken.get(place)
        most = self.room if most is None else min(most, self.room)
        if held and len(held.shorter) >= wording:
            return 0
        if wording < len(item.shorter):
            text, *shorter = item.shorter[-1 - wording :]
            item = revised(item, text=text, shorter=tuple(shorter), tokens=0)
        words = set(words_in(item.text)) if self._has_listed and item.kind not in LISTED else set()
        freed = (self._cost(held) if held else 0) + sum(self._loose.get(word, 0) for word in words)
        if len(item.text) // _MOST_CHARACTERS_A_TOKEN - freed > most and not self._is_free(item):
            return 0
        group = {n: self._counted(self.items[n]) for n in self._later(item) if n not in self.taken}
        group[place] = item = self._counted(item)
        headings = set() if self._is_free(item) else self._headings_of(item) - self._headings
        cost = sum(map(self._cost, group.values())) + sum(self._count(h) + 1 for h in headings) - freed
        if cost > most:
            return 0
        self.taken.update(group)
        self.room -= cost
        self._headings |= headings
        self._shown |= words
        for word in words.intersection(self._loose):
            del self._loose[word]
        if item.kind == "request":
            self._requests += f"{item.text}\n"
        elif item.kind in LISTED and item.text not in self._shown:
            self._loose[item.text] = item.tokens
        return cost

    def take_cut(self, place: int) -> None:
        """Take `items[place]`, shortened if it does not fit whole."""
        if not self.take(place) and self.room > _LEAST_PROSE:
            text = shrink(self.items[place].text, self.room - 1, self._count, "…")
            self.taken[place] = revised(self.items[place], text=text, tokens=self._count(text))
            self.room -= self.taken[place].tokens + 1

    def _later(self, item: SummaryItem) -> list[int]:
        """The indexes of the items that amend `item`, and of those that amend them in turn."""
        found = list(self._amendments.get(item.key, ()))
        for place in found:
            found += [n for n in self._amendments.get(self.items[place].key, ()) if n not in found]
        return found

    def _counted(self, item: SummaryItem) -> SummaryItem:
        if item.tokens:
            return item
        if item.kind == "tally":
            return revised(item, tokens=_TALLY_TOKENS)
        listed = item.kind in LISTED
        return revised(item, tokens=self._count(f", {item.text}" if listed else line_of(item)))

    def _headings_of(self, item: SummaryItem) -> set[str]:
        heading = HEADINGS[section_of(item)]
        return {heading, f"- {item.label}"} if item.kind == "value" else {heading}

    def _is_free(self, item: SummaryItem) -> bool:
        if item.kind in LISTED:
            return item.text in self._shown
        return item.kind == "sentence" and item.text in self._requests

    def _cost(self, item: SummaryItem) -> int:
        return 0 if self._is_free(item) else item.tokens
