"""The mode of the task policy: a summary for each task, and a prompt that holds only the current one."""

from collections.abc import Iterator, Sequence
from typing import Any

from shared_core.engine.budget import Frame, Limits
from shared_core.engine.log_reader import LogReader
from shared_core.engine.mode import Filler, Summary
from shared_core.engine.modes.standard import StandardMode, or_expired
from shared_core.engine.modes.task.board import STATE, board_at
from shared_core.engine.modes.task.fill import TaskFiller
from shared_core.engine.modes.task.latest_summary import for_heir
from shared_core.engine.modes.task.summaries import by_task
from shared_core.engine.view import View, open_turn
from shared_core.messages import Message
from shared_core.options.settings import Settings
from shared_core.recall import Recaller
from shared_core.records import Checkpoint, SummaryItem
from shared_core.strategies.steps import Step
from shared_core.summarizers.selection import rendered

_BACKLOG = 2


class TaskMode(StandardMode):
    def filler(self, log: LogReader, recaller: Recaller) -> Filler:
        return TaskFiller(log, recaller)

    def tokens_in_use(self, view: View) -> int | None:
        return None

    def is_full(self, log: LogReader, view: View, frame: Frame) -> bool:
        if view.in_loop:
            return super().is_full(log, view, frame)
        # A prompt takes one task's last turns however many are here, so the summarizer can be called seldom.
        return view.step_tokens > _BACKLOG * frame.room

    def summarise(
        self,
        log: LogReader,
        view: View,
        evicted: Sequence[Message],
        limits: Limits,
        cut: Sequence[Message] = (),
    ) -> Summary:
        items = by_task(log, board_at(log, view, view.head.seq), view, evicted, cut, limits)
        block = rendered([item for item in items if item.kind == "protected"], log.settings.counter)
        return Summary(items, limits.summary + (block.tokens if block else 0))

    def checkpoint_state(
        self, log: LogReader, view: View, upto: int, items: Sequence[SummaryItem]
    ) -> dict[str, Any]:
        # As of `upto`: a checkpoint outlives the messages after that.
        return {STATE: board_at(log, view, upto).to_data(item.first for item in items)}

    def can_extend(self, checkpoint: Checkpoint) -> bool:
        # A summary that was made as one cannot be divided into tasks.
        return STATE in checkpoint.state

    def for_new_session(
        self, log: LogReader, view: View, items: Sequence[SummaryItem]
    ) -> Sequence[SummaryItem]:
        return for_heir(log, view, items)

    def why_kept(self, seq: int, view: View) -> str:
        return "among the last turns of the current task"

    def why_cut(self, step: Step, view: View) -> str:
        if step.pinned or step in view.steps[open_turn(view) :]:
            return super().why_cut(step, view)
        return "is over its share of what the policy gives to past turns"

    def why_absent(self, seqs: range, view: View, settings: Settings) -> Iterator[tuple[range, str]]:
        yield seqs, f"of another task, or beyond the turns and tokens kept of this one{or_expired(settings)}"
