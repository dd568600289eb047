"""The mode of every policy but `task`: a prompt holds one summary and the newest steps."""

from collections.abc import Iterator, Sequence
from typing import Any

from shared_core.engine.budget import Frame, Limits
from shared_core.engine.build.fill import StandardFiller
from shared_core.engine.compaction.plan import limits_of
from shared_core.engine.compaction.summary import summarise
from shared_core.engine.log_reader import LogReader
from shared_core.engine.mode import Filler, Summary
from shared_core.engine.modes.task.latest_summary import latest_summary
from shared_core.engine.view import View
from shared_core.messages import Message
from shared_core.options.settings import Settings
from shared_core.recall import Recaller
from shared_core.records import Checkpoint, SummaryItem
from shared_core.strategies.steps import Step


class StandardMode:
    def filler(self, log: LogReader, recaller: Recaller) -> Filler:
        return StandardFiller(log, recaller)

    def tokens_in_use(self, view: View) -> int | None:
        return view.tokens + view.systems.fixed

    def is_full(self, log: LogReader, view: View, frame: Frame) -> bool:
        # No trigger is below this one unless a share is set aside for recall, so most turns need no more.
        policy = log.settings.policy
        passed = policy.recalls or view.tokens > policy.trigger * frame.room
        return passed and view.tokens > limits_of(view, frame, log.settings).trigger

    def summarise(
        self,
        log: LogReader,
        view: View,
        evicted: Sequence[Message],
        limits: Limits,
        cut: Sequence[Message] = (),
    ) -> Summary:
        return summarise(log, view, evicted, limits, cut)

    def checkpoint_state(
        self, log: LogReader, view: View, upto: int, items: Sequence[SummaryItem]
    ) -> dict[str, Any]:
        return {}

    def can_extend(self, checkpoint: Checkpoint) -> bool:
        return True

    def for_new_session(
        self, log: LogReader, view: View, items: Sequence[SummaryItem]
    ) -> Sequence[SummaryItem]:
        return items

    def notes_summary(self, log: LogReader, view: View, earlier: str) -> str:
        # The file is divided by task under every policy, so that a session of any policy can read it.
        return latest_summary(log, view, earlier)

    def why_kept(self, seq: int, view: View) -> str:
        if not view.checkpoint or seq > view.checkpoint.upto:
            return "recent"
        return (
            "outlasted the compaction"
            if seq in view.checkpoint.survivors
            else "fills the unused recall share"
        )

    def why_cut(self, step: Step, view: View) -> str:
        return "did not fit"

    def why_absent(self, seqs: range, view: View, settings: Settings) -> Iterator[tuple[range, str]]:
        after, most = view.checkpoint.upto + 1 if view.checkpoint else 1, settings.counts.sent
        expired = or_expired(settings)
        yield range(seqs.start, min(seqs.stop, after)), f"evicted by a compaction{expired}; still in the log"
        why = f"beyond the last {most} messages" if most else f"no room in this prompt{expired}"
        yield range(max(seqs.start, after), seqs.stop), why


def or_expired(settings: Settings) -> str:
    return " or expired" if settings.rules and settings.rules.expires else ""
