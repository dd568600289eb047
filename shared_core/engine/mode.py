"""The `Mode` protocol: the steps in which the task policy differs from the others. See `modes/`."""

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
    """The most tokens of the summary that a prompt may hold."""
    cap: int = 0
    owed: tuple[int, ...] = ()
    """The first and last message that the user's summarizer failed on, to be given to it again."""


class Filler(Protocol):
    """Chooses what one session's prompts hold. It stores nothing."""

    def filled(self, view: View, stored: View, frame: Frame, query: str | None) -> Draft:
        """Draft a prompt. `stored` is the view of the log, and `view` adds the pending messages to it."""

    def task(self, view: View) -> str | None:
        """The id of the current task, if the mode has tasks and one is known."""


class Mode(Protocol):
    """How a session is summarised, filled and explained. The policy decides it, and it keeps no state."""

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
        """Whether this mode can continue the summary of a checkpoint made under other options."""

    def for_new_session(
        self, log: LogReader, view: View, items: Sequence[SummaryItem]
    ) -> Sequence[SummaryItem]:
        """Adapt summary `items` for a new session that starts from this one."""

    def notes_summary(self, log: LogReader, view: View, earlier: str) -> str:
        """The text that replaces `earlier` as the latest summary in the notes folder."""

    def why_kept(self, seq: int, view: View) -> str:
        """For `explain()`: why an ordinary message is in the prompt."""

    def why_cut(self, step: Step, view: View) -> str:
        """For `explain()`: why a message was shortened, as the end of "the whole message ..."."""

    def why_absent(self, seqs: range, view: View, settings: Settings) -> Iterator[tuple[range, str]]:
        """For `explain()`: why the messages `seqs` are not in the prompt, as ranges with a reason each."""
