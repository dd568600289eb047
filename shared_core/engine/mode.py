"""What the engine leaves to a mode. There are two, in `modes/`: standard, and one task at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from shared_core.engine.budget import Frame, Limits
from shared_core.engine.draft import Draft
from shared_core.engine.log_reader import LogReader
from shared_core.engine.view import View
from shared_core.messages import Message
from shared_core.options.settings import Settings
from shared_core.recall import Recaller
from shared_core.records import Checkpoint, SummaryItem
from shared_core.strategies.steps import Step


class Summary(NamedTuple):
    """A summary's items, and what a checkpoint records about them."""

    items: tuple[SummaryItem, ...] = ()
    shown: int = 0
    """The most tokens of it that a prompt holds."""
    cap: int = 0
    owed: tuple[int, ...] = ()
    """The first and last message that only the built-in summarizer has read, because the user's failed."""


class Filler(Protocol):
    """Chooses what one session's prompts hold. It stores nothing."""

    def filled(self, view: View, stored: View, frame: Frame, query: str | None) -> Draft:
        """The draft of a prompt. `view` is `stored` with the pending messages."""

    def task(self, view: View) -> str | None:
        """The id of the current task, if the mode has tasks and one is known."""


class Mode(Protocol):
    """Chosen once for a log, from its policy. It keeps no state."""

    def filler(self, log: LogReader, recaller: Recaller) -> Filler: ...

    def tokens_in_use(self, view: View) -> int | None:
        """How much of the budget the session uses. None if that depends on what a prompt picks."""

    def is_full(self, log: LogReader, view: View, frame: Frame) -> bool:
        """Whether the view has grown enough for a compaction."""

    def summarise(
        self,
        log: LogReader,
        view: View,
        evicted: Sequence[Message],
        limits: Limits,
        cut: Sequence[Message] = (),
    ) -> Summary:
        """The summary of `view` once `evicted` have left it and `cut` are shortened."""

    def checkpoint_state(
        self, log: LogReader, view: View, upto: int, items: Sequence[SummaryItem]
    ) -> dict[str, Any]:
        """What the mode adds to the state of a checkpoint that covers the messages up to `upto`."""

    def can_extend(self, checkpoint: Checkpoint) -> bool:
        """Whether it can go on from the summary of a checkpoint that was made under other options."""

    def for_new_session(
        self, log: LogReader, view: View, items: Sequence[SummaryItem]
    ) -> Sequence[SummaryItem]:
        """`items`, as a session that starts from this one needs them."""

    def notes_summary(self, log: LogReader, view: View, earlier: str) -> str:
        """The text that replaces `earlier` as the latest summary in the notes folder."""

    def why_kept(self, seq: int, view: View) -> str:
        """For `explain()`: why an ordinary message is in the prompt."""

    def why_cut(self, step: Step, view: View) -> str:
        """For `explain()`: the end of a sentence that starts "the whole message"."""

    def why_absent(self, seqs: range, view: View, settings: Settings) -> Iterator[tuple[range, str]]:
        """For `explain()`: why a run of messages is not."""
