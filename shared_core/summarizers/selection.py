"""Chooses the items that stay when a summary must fit, and the wording of each."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter

from shared_core.counters.base import TokenCounter
from shared_core.records import Entry, SummaryItem
from shared_core.summarizers import ranks
from shared_core.summarizers.layout import body, framed, render
from shared_core.summarizers.packer import Packer

SHARE_BESIDE_PROSE = 0.5
"""The share of the room that extracted items may take before a model's notes get theirs."""
_SHARE_BESIDE_WORK = 0.2
"""The share of the room that quoted sentences may take before the ledger gets its own."""
_VALUE_TOKENS = 450
"""The same limit for ids listed on their own: this many tokens, or a quarter of the room if that is more."""
_HALF_LIFE = 30
"""The age, in messages, at which an item has lost half of what being recent adds."""
_UNRANKED = ("protected", "tally", "prose")
_EMPTY = framed("")


class Measured(tuple[SummaryItem, ...]):
    """Items that carry their rendered message and its count in `entry`, so that it is not counted again."""

    entry: Entry | None = None


def within(items: Sequence[SummaryItem], tokens: int, counter: TokenCounter) -> tuple[SummaryItem, ...]:
    """The best items whose rendering fits in `tokens`. Protected items are dropped last, oldest first."""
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
    """The tokens left for items in a summary message of `tokens`, after its tags and framing."""
    return tokens - counter.message(_EMPTY)


def best(items: Sequence[SummaryItem], room: int, counter: TokenCounter) -> list[SummaryItem]:
    """The best items whose own counts add up to at most `room`, in the order of the conversation."""
    packer = Packer(items, room, counter)
    places = {kind: [n for n, item in enumerate(items) if item.kind == kind] for kind in _UNRANKED}
    for place in sorted(places["protected"], key=lambda n: (items[n].last, n), reverse=True):
        packer.take(place)
    for place in places["tally"]:
        packer.take(place)
    offers = _offers(items)
    shares = {}
    if places["tally"]:
        shares = {"sentence": int(room * _SHARE_BESIDE_WORK), "value": max(room // 4, _VALUE_TOKENS)}
    if places["prose"]:
        _fill(packer, offers, int(packer.room * SHARE_BESIDE_PROSE), shares)
        for place in places["prose"]:
            packer.take_cut(place)
    if shares:
        _fill(packer, offers, packer.room, shares)
    _fill(packer, offers, packer.room, {})
    return sorted(map(packer.taken.__getitem__, sorted(packer.taken)), key=attrgetter("first"))


def _offers(items: Sequence[SummaryItem]) -> list[tuple[int, int]]:
    """An (index, wording) pair for each version of each item, best first. Wording 0 is the shortest."""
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


def _fill(packer: Packer, offers: Iterable[tuple[int, int]], most: int, shares: Mapping[str, int]) -> None:
    """Take offers until `most` tokens are spent. A kind of item that has a share takes no more than that."""
    floor, left = packer.room - most, dict(shares)
    refused = -1  # The newest request that did not fit. An older one would pass for the latest.
    for place, wording in offers:
        item, spare = packer.items[place], packer.room - floor
        if item.kind in left:
            left[item.kind] -= packer.take(place, wording, min(spare, left[item.kind]))
        elif item.kind != "request":
            packer.take(place, wording, spare)
        elif item.last > refused or item.score >= ranks.TASK:
            packer.take(place, wording, spare)
            refused = refused if place in packer.taken else max(refused, item.last)
