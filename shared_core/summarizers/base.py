"""What a summarizer is given, and what it must do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from shared_core.counters.base import TokenCounter
from shared_core.errors import CtxwinError
from shared_core.messages import Message
from shared_core.records import SummaryItem


class SummaryError(CtxwinError):
    """The summarizing model failed or gave no summary. The error never quotes the conversation."""


@dataclass(frozen=True, kw_only=True)
class SummaryRequest:
    """What a summarizer is given: the summary so far, the messages to add to it, and its token limit."""

    previous: tuple[SummaryItem, ...]
    """The summary so far."""
    messages: Sequence[Message]
    """The messages that are leaving the prompt, in order, each with its `seq`."""
    cut: Sequence[Message] = ()
    """The full originals of messages that stay in the prompt shortened. Each tool result follows its call."""
    task: Message | None = None
    """The user's request that an agent is working on, if one is. It may still be in the prompt."""
    tool_work: bool = False
    """Whether the session has used tools of late."""
    effects: Mapping[str, str] = field(default_factory=dict)
    """Maps a tool's name to `"read"` or `"change"`, for the tools whose effect is known."""
    tokens: int
    """The most that the rendered summary may take, framing included."""
    counter: TokenCounter
    """The window's token counter, for measuring the summary against `tokens`."""


@runtime_checkable
class Summarizer(Protocol):
    """The protocol for `summarizer=`: any object whose `summarize` adds messages to a running summary."""

    def summarize(self, request: SummaryRequest) -> Sequence[SummaryItem]:
        """Return the whole new summary, which replaces `request.previous`.

        Include the previous items that should stay, and aim to fit in `request.tokens`.
        """


def carried_over(request: SummaryRequest) -> list[SummaryItem]:
    """The previous items, less those whose messages are about to be read again."""
    again = {message.seq for message in request.messages}
    return [
        item
        for item in request.previous
        if item.kind not in ("sentence", "prose") or not (item.first in again and item.last in again)
    ]
