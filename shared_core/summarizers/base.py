"""What a summarizer is given, and what it must do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from shared_core.counters.base import TokenCounter
from shared_core.errors import CtxwinError
from shared_core.messages import Message
from shared_core.records import SummaryItem


class SummaryError(CtxwinError):
    """A model gave no summary. The text holds none of the conversation."""


@dataclass(frozen=True, kw_only=True)
class SummaryRequest:
    """One compaction's work."""

    previous: tuple[SummaryItem, ...]
    """The summary so far."""
    messages: Sequence[Message]
    """The messages that are leaving the prompt, in order, each with its `seq`."""
    cut: Sequence[Message] = ()
    """The originals of messages that stay in the prompt shortened. Only their exact values are wanted."""
    tokens: int
    """The most that the rendered summary may take, framing included."""
    counter: TokenCounter


@runtime_checkable
class Summarizer(Protocol):
    """Folds messages into a summary."""

    def summarize(self, request: SummaryRequest) -> Sequence[SummaryItem]:
        """The whole summary that takes the place of `request.previous`."""


def carried_over(request: SummaryRequest) -> list[SummaryItem]:
    """The previous items, less mere fillers and those whose messages are about to be read again."""
    again = {message.seq for message in request.messages}
    return [
        item
        for item in request.previous
        if item.kind not in ("sentence", "prose")
        or not (item.score < 0 or (item.first in again and item.last in again))
    ]
