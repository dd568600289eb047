"""The buffer, summary and hybrid policies."""

from dataclasses import dataclass
from typing import ClassVar

from shared_core.errors import InvalidOptionError, fraction, whole_number
from shared_core.policies.base import Policy
from shared_core.policies.counts import Counts

_MOST_SHARE = 0.6
_LEDGER_SHARE = 0.42
_LEDGER_TOKENS = 1100
"""An agent cannot act without its ids, so in tool work the summary has this much if the room allows."""
_RECALL_TOKENS, _MOST_RECALL_TOKENS = 3000, 24_000
"""A large window stays mostly recent, and so cached."""
_WORK_TOKENS = 2000
"""In tool work, recall gets a tenth of the room beyond this."""


@dataclass(frozen=True)
class BufferPolicy(Policy):
    """Leaves old messages out of the prompt, with no summary. They stay in the store."""

    name: ClassVar[str] = "buffer"

    max_messages: int | None = None
    """Send at most this many messages, from a user message on. The prompt's start then moves every turn."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_messages is not None:
            whole_number("max_messages", self.max_messages)

    @property
    def counts(self) -> Counts:
        return Counts(wanted=self.max_messages, sent=self.max_messages) if self.max_messages else Counts()


@dataclass(frozen=True, kw_only=True)
class SummaryPolicy(Policy):
    """Replaces old messages with a summary in the prompt. They stay in the store."""

    name: ClassVar[str] = "summary"
    summarizes: ClassVar[bool] = True

    keep_messages: int | None = None
    """A compaction keeps at most this many messages, starting at a user message."""
    summarize_every: int | None = None
    """Compact once there are this many messages beyond `keep_messages`. Default: `keep_messages`."""
    summary_tokens: int | None = None
    """The most tokens in the summary.

    Default: a quarter of a small room and a tenth of a large one, or more while tools are in use.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("keep_messages", "summarize_every", "summary_tokens"):
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name))
        if self.summarize_every and not self.keep_messages:
            raise InvalidOptionError("summarize_every counts the messages beyond keep_messages. Set both.")

    @property
    def counts(self) -> Counts:
        if not (keep := self.keep_messages):
            return Counts()
        return Counts(wanted=keep, kept=keep, due=keep + (self.summarize_every or keep))

    def summary_room(self, room: int, tool_work: bool) -> int:
        most = int(room * _MOST_SHARE)
        if self.summary_tokens:
            return min(self.summary_tokens, most)
        stable = room - self.recall_room(room, tool_work)
        if tool_work:
            return max(int(stable * _LEDGER_SHARE), min(most, _LEDGER_TOKENS))
        return max(min(stable // 4, 4000), stable // 10)


@dataclass(frozen=True, kw_only=True)
class HybridPolicy(SummaryPolicy):
    """Summarises old messages, and quotes those that are relevant to the newest question. The default."""

    name: ClassVar[str] = "hybrid"
    recalls: ClassVar[bool] = True

    recall_share: float = 0.62
    """The share of the room that is set aside for recall, once the session has compacted."""
    recall_tokens: int | None = None
    """The most tokens for recall. Default: 3,000 plus a fifth of the room, up to 24,000."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.recall_tokens is not None:
            whole_number("recall_tokens", self.recall_tokens)
        if fraction("recall_share", self.recall_share) > 0.9:
            raise InvalidOptionError(f"recall_share must be at most 0.9, not {self.recall_share}.")

    @property
    def counts(self) -> Counts:
        # Recall must not crowd out the thread: three exchanges and the question.
        return super().counts if self.keep_messages else Counts(thread=7)

    def recall_cap(self, room: int) -> int:
        return self.recall_tokens or min(_RECALL_TOKENS + room // 5, _MOST_RECALL_TOKENS)

    def recall_room(self, room: int, tool_work: bool) -> int:
        share = min(int(room * self.recall_share), self.recall_cap(room))
        return max(0, min(share, (room - _WORK_TOKENS) // 10)) if tool_work else share
