"""Which items stand beside a model's notes, and which the notes take over."""

from collections.abc import Sequence

from shared_core.records import SummaryItem
from shared_core.summarizers import ranks
from shared_core.summarizers.base import SummaryRequest
from shared_core.summarizers.selection import within
from shared_core.text.values import values_in


def is_ruled(item: SummaryItem) -> bool:
    """Whether it is protected or will expire. Prose cannot be taken apart, so these stay out of it."""
    return item.kind == "protected" or item.expires is not None


def _is_quoted(item: SummaryItem) -> bool:
    """Whether it is from what was said. A value with a key belongs to the ledger."""
    return item.kind == "sentence" or (item.kind == "value" and not item.key)


def worth_keeping(items: Sequence[SummaryItem]) -> list[SummaryItem]:
    """What notes cannot stand in for: the ledger, rules and ids, and whatever amends those."""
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
    """The quotations, and with `ledger` the calls too, that are not `beside` the notes.

    The model must read these before they go: they may be from a summary that it did not write.
    """
    staying = {(item.first, item.text) for item in beside}
    return [
        item
        for item in items
        if (ledger or _is_quoted(item))
        and not (is_ruled(item) or item.kind == "tally" or (item.first, item.text) in staying)
    ]
