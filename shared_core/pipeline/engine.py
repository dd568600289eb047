"""The path from a session's log to a prompt."""

from collections.abc import Sequence

from shared_core.budget import Frame, frame_for
from shared_core.calibration import Correction
from shared_core.counters.base import Tool
from shared_core.messages import Message, evolve
from shared_core.pipeline import background
from shared_core.pipeline.assembly import Draft, draft_of, prompt_of
from shared_core.pipeline.compaction import cause_of, evicted_from, limits_of, settle
from shared_core.pipeline.log import Log
from shared_core.pipeline.planning import plan, slide
from shared_core.pipeline.remembering import older_steps, open_turn, recalled, with_older
from shared_core.pipeline.squeezing import excess, opener, squeeze, trim_bulk
from shared_core.pipeline.summarising import stand_in
from shared_core.pipeline.systems import systems_of
from shared_core.pipeline.view import View, extended, summarised
from shared_core.prompt import Prompt
from shared_core.providers.shaping import Shaper
from shared_core.recall import Recalled, Recaller
from shared_core.records import Compaction, Entry
from shared_core.steps import Step, counted


class Engine:
    def __init__(self, log: Log) -> None:
        self.log, self.settings = log, log.settings
        self.recaller = Recaller(
            log.store,
            log.key,
            log.settings.counter,
            long_term=log.settings.long_term,
            embedder=log.settings.embedder,
        )
        self._shaper = Shaper(log)
        self._older: tuple[tuple[int, ...], list[Step]] = ((), [])

    def build(
        self,
        pending: Sequence[Message] = (),
        query: str | None = None,
        tools: Sequence[Tool] = (),
        reserved: int = 0,
        lead: Sequence[Entry] | None = None,
    ) -> Prompt:
        """The next prompt. `lead` stands in for the log's leading system messages."""
        settings, counter, calibration = self.settings, self.settings.counter, self.settings.calibration
        budget, unsent = settings.budget - reserved, self._counted(pending) if pending else ()
        view = self._led(self.log.view(), lead)
        if calibration is None or not calibration.informative:
            correction = Correction(counter.margin)
            draft, event = self._draft(view, unsent, query, tools, budget, lead, correction)
            return self._prompt(draft, correction, event)
        schemas = counter.request(tools) - counter.request()
        whole = extended(view, view.head, unsent, settings)
        draft = draft_of(self.log, whole, Frame(budget, counter.request(tools), len(tools), 0))
        assumed, first = calibration.correction(draft.messages, draft.tokens, schemas), None
        while True:
            draft, event = self._draft(view, unsent, query, tools, budget, lead, assumed)
            # Evicting and recalling change the mix of scripts, and with it the correction.
            correction, first = calibration.correction(draft.messages, draft.tokens, schemas), first or event
            if draft.tokens <= correction.usable(budget):
                return self._prompt(draft, correction, first)
            assumed = correction._replace(margin=correction.margin + 0.03)
            view = self._led(self.log.view(), lead)

    def _prompt(self, draft: Draft, correction: Correction, event: Compaction | None) -> Prompt:
        if draft.hash:
            self._shaper.binding.record(draft.hash, draft.view.head)
        return prompt_of(self.log, draft, correction, event)

    def _counted(self, pending: Sequence[Message]) -> list[Entry]:
        self.settings.limits.check(pending)
        return [counted(evolve(m, seq=None) if m.seq else m, self.settings.counter) for m in pending]

    def _draft(
        self,
        view: View,
        pending: Sequence[Entry],
        query: str | None,
        tools: Sequence[Tool],
        budget: int,
        lead: Sequence[Entry] | None,
        correction: Correction,
    ) -> tuple[Draft, Compaction | None]:
        settings, counter, fixed = self.settings, self.settings.counter, view.systems.fixed
        frame = frame_for(budget, counter, fixed, tools, correction)
        view, event = self._settled(view, frame)
        stored = view = self._led(view, lead)
        if pending:
            view = extended(view, view.head, pending, settings)
        if view.systems.fixed != fixed:
            frame = frame_for(budget, counter, view.systems.fixed, tools, correction)
        draft = self._filled(view, stored, frame, query)
        if self._shaper.needless(draft.view, whole=draft.view is view):
            return draft, event
        most, tight = frame.request + view.systems.fixed + frame.room, frame
        while (draft := self._shaper.shaped(draft, tools)).tokens > most:
            # Placeholders take room too. The steps grow, so that a few rounds are enough.
            short = frame.room - tight.room
            tight = frame._replace(room=tight.room - max(draft.tokens - most, min(short, tight.room // 4)))
            draft = self._filled(view, stored, tight, query)
        return draft, event

    def _filled(self, view: View, stored: View, frame: Frame, query: str | None) -> Draft:
        """As much of `view` as the room takes, and what is recalled for the rest of it."""
        settings, counter = self.settings, self.settings.counter
        if most := settings.policy.counts.sent:
            view = slide(view, most)
        if excess(view, frame.room, counter) > 0:
            view = self._made_to_fit(view, frame)
        block, turn = None, len(view.steps)
        if settings.policy.recalls and (view.omits or settings.long_term):
            turn = open_turn(view)
            view, block = self._remembering(view, stored, frame, turn, query)
        return draft_of(self.log, view, frame, block, turn)

    def compact(self) -> Compaction | None:
        view = self.log.view()
        frame = frame_for(self.settings.budget, self.settings.counter, view.systems.fixed)
        return settle(self.log, view, frame, manual=True)[1]

    def shown(self, view: View) -> Prompt:
        """`view` as it is, with nothing recalled, evicted or cut."""
        frame = frame_for(self.settings.budget, self.settings.counter, view.systems.fixed)
        return prompt_of(self.log, draft_of(self.log, view, frame), Correction(self.settings.counter.margin))

    def _settled(self, view: View, frame: Frame) -> tuple[View, Compaction | None]:
        cause = cause_of(view, frame, self.settings)
        if cause is None:
            return view, None
        if self.settings.background:
            # The trigger lies below the room, so the turns that come meanwhile still fit.
            background.start(self.log, lambda: settle(self.log, self.log.view(), frame)[1])
            return view, None
        return settle(self.log, view, frame)

    def _led(self, view: View, lead: Sequence[Entry] | None) -> View:
        if lead is None:
            return view
        systems = systems_of(self.settings.system, lead, view.systems.later, self.settings.counter)
        return view._replace(systems=systems)

    def _made_to_fit(self, view: View, frame: Frame) -> View:
        """For this prompt alone: evict as a compaction would, then shorten."""
        settings, counter = self.settings, self.settings.counter
        limits = limits_of(view, frame, settings)
        kept = plan(view, limits, settings)
        if limits.summary:
            end = view.head.seq + 1
            evicted = [m if m.seq else evolve(m, seq=end) for m in evicted_from(view, kept)]
            items = stand_in(self.log, view, limits.summary, evicted=evicted) if evicted else view.items
            kept = summarised(kept, items, limits.summary, counter)
            if cut := _cut_originals(trim_bulk(kept, frame.room, settings), end):
                kept = summarised(
                    kept, stand_in(self.log, kept, limits.summary, cut=cut), limits.summary, counter
                )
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
            return view, recalled(self.log, self.recaller, view, turn, query, room, asked=asked)
        if view.stored < stored.stored or self.settings.policy.counts.kept:
            return view, None
        tokens = view.state.get("recall_tokens", 0)
        mark, older = self._older
        if mark != (view.head.epoch, view.head.checkpoint):
            older = older_steps(self.log, stored, tokens)
            self._older = ((view.head.epoch, view.head.checkpoint), older)
        return with_older(view, older, room), None


def _cut_originals(view: View, end: int) -> list[Message]:
    return [
        whole.message if whole.seq else evolve(whole.message, seq=end)
        for step in view.steps
        for whole, shown in zip(step.entries, step.shown, strict=True)
        if shown is not whole
    ]
