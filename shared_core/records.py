"""What a store holds: the log's entries, its head, and its checkpoints."""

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
    seq: int
    score: float
    """Higher is better. Scores compare only within one prompt."""


class Head(NamedTuple):
    """Enough of a session to tell whether a cached view of it is current. The default is no session."""

    seq: int = 0
    """The number of the newest message. Forgetting leaves gaps below it."""
    messages: int = 0
    tokens: int = 0
    """The sum of the entries' counts."""
    epoch: int = 0
    """Random, and drawn anew at every change other than an append or a new checkpoint."""
    checkpoint: int = 0
    """The number of the newest checkpoint."""
    time: datetime | None = None
    """The newest message's `created_at`."""
    pins: tuple[int, ...] = ()
    """The pinned messages."""


@dataclass(frozen=True)
class SummaryItem:
    """One line of a summary."""

    text: str
    kind: str
    """What it is, which decides where it is printed.

    Quotations are `sentence`, `request` and `protected`. The ledger has `call`, `read`, `plan` and `tally`.
    A model's notes are `prose`, and a `value` is printed under its label.
    """
    first: int
    last: int
    """`first` to `last` are the messages that it came from."""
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
    """What it is about. A later item with the same key takes its place."""
    shorter: tuple[str, ...] = ()
    """Other wordings of `text` for when room is short, the shortest last."""
    calls: int = 0
    """How many tool calls it stands for."""
    failures: int = 0
    """How many of those did not work."""
    lasting: bool = False
    """It does not lose rank with age, as a standing rule must not."""
    shared: bool = False
    """Under the task policy, it belongs to every task."""
    amends: str = ""
    """The keys, between spaces, of the statements that this one changes. None is shown without it."""


def revised(item: SummaryItem, **changes: Any) -> SummaryItem:
    """`dataclasses.replace`, at a tenth of the cost."""
    copy = object.__new__(SummaryItem)
    object.__setattr__(copy, "__dict__", vars(item) | changes)
    return copy


@dataclass(frozen=True)
class Compaction:
    """The figures of one compaction. It holds no message text."""

    number: int
    time: datetime
    cause: str
    strategy: str
    messages_before: int
    messages_after: int
    tokens_before: int
    tokens_after: int
    details: Mapping[str, Any] = field(default_factory=dict)

    @property
    def ratio(self) -> float:
        """Tokens after, over tokens before."""
        return self.tokens_after / self.tokens_before if self.tokens_before else 1.0


@dataclass(frozen=True)
class Checkpoint:
    """Up to message `upto`, send `summary` and `survivors` instead."""

    number: int
    """From 1. Its parent is the one before."""
    at: int
    """The newest message when it was made."""
    upto: int
    survivors: tuple[int, ...]
    edits: tuple[Entry, ...]
    """Shortened messages, each sent in place of the survivor with the same `seq`."""
    summary: tuple[SummaryItem, ...]
    fingerprint: str
    """The options that it was made under."""
    event: Compaction
    state: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON that the engine carries from one checkpoint to the next."""
