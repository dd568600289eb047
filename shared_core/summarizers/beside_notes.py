"""Decides which extracted items are kept with a model's prose notes, and which the notes replace."""

from collections.abc import Sequence

from shared_core.records import SummaryItem
from shared_core.summarizers import ranks
from shared_core.summarizers.base import SummaryRequest
from shared_core.summarizers.selection import within
from shared_core.text.values import values_in


def is_ruled(item: SummaryItem) -> bool:
    """Whether `item` is protected or will expire.

    Such items stay out of prose, which cannot be split later.
    """
    return item.kind == "protected" or item.expires is not None


def _is_quoted(item: SummaryItem) -> bool:
    """Whether `item` comes from what someone said. A value with a key comes from a tool call instead."""
    return item.kind == "sentence" or (item.kind == "value" and not item.key)


def worth_keeping(items: Sequence[SummaryItem]) -> list[SummaryItem]:
    """The items that prose cannot replace: the ledger, rules and ids, and whatever amends those."""
    kept = []
    keys: set[str] = set()
    for item in sorted(items, key=lambda item: item.last):
        if item.kind == "value":
            exact = any(value.kind == "id" for value in values_in(item.text))
        else:
            exact = item.lasting or item.score >= ranks.VALUES or item.amends in keys
        if exact or not _is_quoted(item) or is_ruled(item):
            kept.append(item)
            keys.update(filter(None, [item.key]))
    return kept


def together(
    notes: Sequence[SummaryItem], items: Sequence[SummaryItem], request: SummaryRequest
) -> tuple[SummaryItem, ...]:
    """The notes, with the best of `items` in the room that they leave."""
    tokens, counter = request.tokens, request.counter
    beside = within(items, tokens - sum(counter.text(item.text) + 1 for item in notes), counter)
    return within([*notes, *beside], tokens, counter)


def handed_over(
    items: Sequence[SummaryItem], beside: Sequence[SummaryItem], *, ledger: bool
) -> list[SummaryItem]:
    """The items that the model must read before they are dropped, since they may not be in its notes.

    These are the quotations, and with `ledger` the tool calls too, that are not kept `beside` the notes.
    """
    staying = {(item.first, item.text) for item in beside}
    return [
        item
        for item in items
        if (ledger or _is_quoted(item))
        and not (is_ruled(item) or item.kind == "tally" or (item.first, item.text) in staying)
    ]
