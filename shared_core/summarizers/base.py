"""What a summarizer is given, and what it must do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    """The originals of messages that stay in the prompt shortened, each result behind its call."""
    task: Message | None = None
    """The user's request that an agent is working on, if one is. It may still be in the prompt."""
    tool_work: bool = False
    """Whether the session has used tools of late."""
    effects: Mapping[str, str] = field(default_factory=dict)
    """For each tool that is known to only `read`, or to `change` something, that word."""
    tokens: int
    """The most that the rendered summary may take, framing included."""
    counter: TokenCounter


@runtime_checkable
class Summarizer(Protocol):
    """Folds messages into a summary."""

    def summarize(self, request: SummaryRequest) -> Sequence[SummaryItem]:
        """The whole summary that takes the place of `request.previous`."""


def carried_over(request: SummaryRequest) -> list[SummaryItem]:
    """The previous items, less those whose messages are about to be read again."""
    again = {message.seq for message in request.messages}
    return [
        item
        for item in request.previous
        if item.kind not in ("sentence", "prose") or not (item.first in again and item.last in again)
    ]
