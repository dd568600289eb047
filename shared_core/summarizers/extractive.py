"""The built-in summarizer, which needs no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shared_core.errors import fraction
from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.summarizers.base import SummaryRequest, carried_over
from shared_core.summarizers.ledger import with_calls, with_requests
from shared_core.summarizers.selection import best, fitted, room_in
from shared_core.summarizers.statements import with_statements

_BATCH = 400
"""Messages that are ranked together. It keeps a large import's memory flat."""


@dataclass(frozen=True)
class ExtractiveSummarizer:
    """The default summarizer, which needs no model.

    It quotes important sentences word for word, and lists an agent's requests, tool calls and their outcomes.
    `ratio` is the share of the text to keep as ordinary sentences; rules and facts come on top.
    """

    ratio: float = 0.18
    """The share of the text to keep in ordinary sentences. Rules, facts and the ledger may exceed it."""

    def __post_init__(self) -> None:
        fraction("ratio", self.ratio)

    def summarize(self, request: SummaryRequest) -> tuple[SummaryItem, ...]:
        """Return the previous summary updated with `request.messages`, within `request.tokens`."""
        return fitted(candidates(request, carried_over(request), self.ratio), request.tokens, request.counter)


def candidates(request: SummaryRequest, items: list[SummaryItem], ratio: float) -> list[SummaryItem]:
    """`items` plus the quotations and ledger items extracted from `request`. They may not all fit."""
    for n, batch in enumerate(_batches(request.messages)):
        if n:
            items = best(items, room_in(request.tokens, request.counter), request.counter)
        items = with_calls(
            with_statements(items, batch, ratio, tool_work=request.tool_work), batch, request.effects
        )
        if request.tool_work:
            items = with_requests(items, batch, request.task, request.tokens)
    return with_calls(items, request.cut, request.effects, leaving=False) if request.cut else items


def _batches(messages: Sequence[Message]) -> Iterator[Sequence[Message]]:
    start = 0
    while start < len(messages):
        stop = start + _BATCH
        while stop < len(messages) and messages[stop].role in ("tool", "function"):
            stop += 1  # A result stays with its call.
        yield messages[start:stop]
        start = stop
