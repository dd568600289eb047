"""Fills a prompt with the newest steps and with recalled text. Nothing here is stored."""

from shared_core.engine.budget import Frame
from shared_core.engine.build.recall import LastBlock, older_steps, recalled, with_older
from shared_core.engine.compaction.checkpoints import evicted_from
from shared_core.engine.compaction.plan import limits_of, plan, slide
from shared_core.engine.compaction.summary import without_model
from shared_core.engine.draft import Draft, draft_of
from shared_core.engine.log_reader import LogReader
from shared_core.engine.shorten_view import excess, opener, squeeze, trim_bulk
from shared_core.engine.view import View, open_turn, summarised, with_steps
from shared_core.messages import Message, evolve
from shared_core.recall import Recalled, Recaller
from shared_core.strategies.steps import Step


class StandardFiller:
    def __init__(self, log: LogReader, recaller: Recaller) -> None:
        self.log, self.settings, self.recaller = log, log.settings, LastBlock(log, recaller)
        self._older: tuple[tuple[int, ...], list[Step]] = ((), [])

    def filled(self, view: View, stored: View, frame: Frame, query: str | None) -> Draft:
        """Draft a prompt from as much of `view` as fits, with recalled text if the policy recalls."""
        settings = self.settings
        view = slide(view, settings)
        if excess(view, frame.room, settings.counter) > 0:
            view = self._made_to_fit(view, frame)
        block, turn = None, len(view.steps)
        if settings.policy.recalls and (view.omits or settings.long_term):
            turn = open_turn(view)
            view, block = self._remembering(view, stored, frame, turn, query)
        return draft_of(self.settings.counter, view, frame, block, turn)

    def task(self, view: View) -> str | None:
        return None

    def _made_to_fit(self, view: View, frame: Frame) -> View:
        """Evict as a compaction would, then shorten."""
        settings, counter, log = self.settings, self.settings.counter, without_model(self.log)
        limits, end = limits_of(view, frame, settings), view.head.seq + 1
        kept = plan(view, limits, settings)
        # The frame's room is beside the system prompt that `view` had, so that stays.
        kept = (
            with_steps(kept, kept.steps, view.systems) if kept.systems.fixed != view.systems.fixed else kept
        )
        if limits.summary or settings.rules:
            evicted = [m if m.seq else evolve(m, seq=end) for m in evicted_from(view, kept)]
            summary = log.mode.summarise(log, view, evicted, limits)
            kept = summarised(kept, summary.items, summary.shown, counter)
            if limits.summary and (cut := _cut_originals(trim_bulk(kept, frame.room, settings), end)):
                summary = log.mode.summarise(log, kept, (), limits, cut)
                kept = summarised(kept, summary.items, summary.shown, counter)
        return squeeze(kept, frame.room, settings)

    def _remembering(
        self, view: View, stored: View, frame: Frame, turn: int, query: str | None
    ) -> tuple[View, Recalled | None]:
        first = opener(view, self.settings.counter)
        room = frame.room - (first.tokens if first else 0)
        question = view.steps[turn].entries[0].message.text if turn < len(view.steps) else None
        # Hosts pass the user's own message as the query too, and that need not be a question.
        asked = query is not None and query != question
        query = question if query is None else query
        if query and query.strip():
            return recalled(self.log, self.recaller, view, turn, query, room, asked=asked)
        if view.stored < stored.stored or self.settings.counts.kept:
            return view, None
        tokens = view.state.get("recall_tokens", 0)
        mark, older = self._older
        if mark != (view.head.epoch, view.head.checkpoint):
            older = older_steps(self.log, stored, tokens)
            self._older = ((view.head.epoch, view.head.checkpoint), older)
        return with_older(view, older, room), None


def _cut_originals(view: View, end: int) -> list[Message]:
    """The messages of the steps that are shortened."""
    return [
        message if message.seq else evolve(message, seq=end)
        for step in view.steps
        if any(shown is not whole for whole, shown in zip(step.entries, step.shown, strict=True))
        for message in step.messages
    ]
