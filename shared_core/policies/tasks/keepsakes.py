"""The sentences that a task's summary keeps, whatever the summarizer makes of the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from shared_core.messages import Message
from shared_core.policies.tasks.types import TaskTypes
from shared_core.records import SummaryItem
from shared_core.summarizers import ranks
from shared_core.summarizers.statements import Quotation, item_of, quotations, with_statements
from shared_core.text.values import values_in

_LIKELY, _SURE = 0.5, 0.8
_MOST_FINDINGS = 8
"""Of one message. More are a listing."""


def is_common(item: SummaryItem) -> bool:
    return item.shared or item.kind == "protected"


def common(message: Message, types: TaskTypes) -> list[SummaryItem]:
    """What a user says of themselves, and their standing instructions unless those name one task."""
    if message.role != "user":
        return []
    found = (found for found in quotations(message) if found.own and _for_every_task(found, types))
    return [replace(item_of(own, message), shared=True) for own in found]


def with_common(
    items: Iterable[SummaryItem], messages: Sequence[Message], types: TaskTypes
) -> list[SummaryItem]:
    """`items` with the statements in `messages` that apply to every task, and any corrections to them."""
    keys = {item.key for message in messages for item in common(message, types)}
    kept = []
    said = with_statements(list(items), [message for message in messages if message.role == "user"], 0)
    for item in sorted(said, key=lambda item: item.last):
        if item.shared or item.key in keys or not keys.isdisjoint(item.amends.split()):
            keys.add(item.key)
            kept.append(replace(item, shared=True))
    return kept


def findings(message: Message) -> list[SummaryItem]:
    """Summary items for the decisions, fixes, lessons and exact values in `message`."""
    found = (item for item in with_statements((), [message], 0) if item.score >= ranks.DECISION)
    return list(found)[:_MOST_FINDINGS]


def _for_every_task(found: Quotation, types: TaskTypes) -> bool:
    if found.cues.vital >= _LIKELY:
        return True
    if any(value.kind == "id" for value in values_in(found.text)):
        return False  # It is about one piece of work.
    return (found.rank >= ranks.RULE or found.cues.personal >= _SURE) and types.match(found.text) is None
