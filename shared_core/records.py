"""The records that a store holds: log entries, a session's head, summaries and checkpoints."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from shared_core.messages import Message


class SessionKey(NamedTuple):
    user_id: str | None
    session_id: str


class Entry(NamedTuple):
    """A message with its token count, so that it is tokenised once."""

    message: Message
    tokens: int
    counter: str
    """The name of the counter that `tokens` came from."""

    @property
    def seq(self) -> int:
        return self.message.seq or 0


class Source(NamedTuple):
    """A message that was recalled."""

    session_id: str
    """The session that the message was recalled from."""
    seq: int
    """The message's number in that session."""
    score: float
    """Higher is better. Scores compare only within one prompt."""


class Head(NamedTuple):
    """A session's current counters, read to check whether a cached view is still valid.

    `Head()` stands for a session that does not exist.
    """

    seq: int = 0
    """The number of the newest message. Forgetting leaves gaps below it."""
    messages: int = 0
    tokens: int = 0
    """The total tokens of the stored messages."""
    epoch: int = 0
    """A random version number. It changes at every edit other than an append or a new checkpoint."""
    checkpoint: int = 0
    """The number of the newest checkpoint."""
    time: datetime | None = None
    """The newest message's `created_at`."""
    pins: tuple[int, ...] = ()
    """The numbers of the pinned messages."""


@dataclass(frozen=True)
class SummaryItem:
    """One line of a summary, with the range of messages that it came from."""

    text: str
    kind: str
    """The type of line, which decides where in the summary it is printed.

    Quotations are `sentence`, `request` and `protected`. The ledger has `call`, `read`, `plan` and `tally`.
    A model's notes are `prose`, and a `value` is printed under its label.
    """
    first: int
    last: int
    """`first` to `last` are the numbers of the messages that the line came from."""
    label: str = ""
    """A quotation's speaker, a call's tool and target, or what a value is."""
    score: float = 0.0
    """When room is short, a higher score stays longer."""
    tokens: int = 0
    expires: datetime | None = None
    _: KW_ONLY
    time: datetime | None = None
    """When it was said."""
    key: str = ""
    """The line's subject. A later item with the same key replaces this one."""
    shorter: tuple[str, ...] = ()
    """Other wordings of `text` for when room is short, the shortest last."""
    calls: int = 0
    """How many tool calls it stands for."""
    failures: int = 0
    """How many of those did not work."""
    lasting: bool = False
    """Whether the line keeps its rank as it ages, as a standing instruction must."""
    shared: bool = False
    """Under the task policy, whether the line belongs to every task."""
    amends: str = ""
    """The space-separated keys of the items that this one corrects. They are shown only together with it."""


def revised(item: SummaryItem, **changes: Any) -> SummaryItem:
    """`dataclasses.replace`, at a tenth of the cost."""
    copy = object.__new__(SummaryItem)
    object.__setattr__(copy, "__dict__", vars(item) | changes)
    return copy


@dataclass(frozen=True)
class Compaction:
    """The record of one compaction: when and why it ran, and the sizes before and after.

    It holds no message text.
    """

    number: int
    """Its position among the session's compactions, from 1."""
    time: datetime
    """When it ran."""
    cause: str
    """What set it off, such as `tokens`, `messages`, `turns`, `manual`, `expiry` or `options`."""
    strategy: str
    """The class name of the strategy that chose the messages to keep."""
    messages_before: int
    """The stored messages in the prompt before it."""
    messages_after: int
    """The stored messages in the prompt after it."""
    tokens_before: int
    """The prompt's tokens before it, without recalled text."""
    tokens_after: int
    """The prompt's tokens after it, without recalled text."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further figures, such as `upto`, the number of the last message that it covers."""

    @property
    def ratio(self) -> float:
        """`tokens_after` divided by `tokens_before`."""
        return self.tokens_after / self.tokens_before if self.tokens_before else 1.0


@dataclass(frozen=True)
class Checkpoint:
    """The stored result of a compaction.

    A prompt holds `summary` and the messages numbered in `survivors` in place of all messages up to `upto`.
    """

    number: int
    """Its position among the session's checkpoints, from 1."""
    at: int
    """The number of the newest message when the checkpoint was made."""
    upto: int
    survivors: tuple[int, ...]
    edits: tuple[Entry, ...]
    """Shortened messages, each sent in place of the survivor with the same `seq`."""
    summary: tuple[SummaryItem, ...]
    fingerprint: str
    """Identifies the options that the checkpoint was made under."""
    event: Compaction
    state: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON that the engine carries from one checkpoint to the next."""
