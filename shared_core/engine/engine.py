"""The path from a session's log to a prompt."""

from collections.abc import Sequence
from contextlib import suppress

from shared_core.counters.base import Tool
from shared_core.counters.calibration import Correction
from shared_core.engine.budget import Frame, frame_for
from shared_core.engine.build.draft import Draft, draft_of, prompt_of
from shared_core.engine.build.fill import Filler
from shared_core.engine.build.provider_rules import Shaper
from shared_core.engine.compaction import background
from shared_core.engine.compaction.expiry import unexpired
from shared_core.engine.compaction.plan import slide
from shared_core.engine.compaction.proposal import cause_of, proposal, settle
from shared_core.engine.compaction.summary import without_model
from shared_core.engine.log import Log
from shared_core.engine.modes.task.fill import TaskFiller
from shared_core.engine.systems import systems_of
from shared_core.engine.view import View, extended
from shared_core.errors import BudgetError
from shared_core.messages import Message, evolve
from shared_core.prompt import Prompt
from shared_core.prompt.stats import Stats
from shared_core.records import Compaction, Entry
from shared_core.stores.read_scope import one_read
from shared_core.strategies.steps import counted


class Engine:
    def __init__(self, log: Log) -> None:
        self.log, self.settings = log, log.settings
        self.filler = TaskFiller(log) if self.settings.policy.by_task else Filler(log)
        self._shaper = Shaper(log)
        self._steady: Draft | None = None
        """The last draft, if it was the view as it stood, and its options let one go on from it."""
        settings, counts = self.settings, self.settings.counts
        counted_out = counts.due or counts.sent or counts.turns_due
        self._can_go_on = not (
            settings.policy.recalls or settings.rules or settings.calibration or counted_out
        )

    @one_read
    def build(
        self,
        pending: Sequence[Message] = (),
        query: str | None = None,
        tools: Sequence[Tool] = (),
        reserved: int = 0,
        lead: Sequence[Entry] | None = None,
    ) -> Prompt:
        """The next prompt. `lead` stands in for the log's leading system messages."""
        if self.log.monitor.callback is None:
            return self._build(pending, query, tools, reserved, lead)
        with self.log.monitor.listening():
            return self._build(pending, query, tools, reserved, lead)

    def _build(
        self,
        pending: Sequence[Message],
        query: str | None,
        tools: Sequence[Tool],
        reserved: int,
        lead: Sequence[Entry] | None,
    ) -> Prompt:
        settings, counter, calibration = self.settings, self.settings.counter, self.settings.calibration
        budget, unsent = settings.budget - reserved, self._counted(pending) if pending else ()
        view = self._led(self.log.view(), lead)
        if calibration is None or not calibration.informative:
            correction = Correction(counter.margin)
            bare = self._can_go_on and not (unsent or tools) and lead is None
            if bare and (grown := self._grown(view, budget)):
                return prompt_of(self.log, grown, correction)
            draft, event = self._draft(view, unsent, query, tools, budget, lead, correction)
            self._steady = draft if bare and draft.view is view and not draft.changes else None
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

    def _grown(self, view: View, budget: int) -> Draft | None:
        """The last draft with the messages since, if nothing else has changed, as on most turns."""
        if (last := self._steady) is None or not last.view.steps:
            return None
        was, frame = last.view, last.frame
        count = last.tokens + view.step_tokens - was.step_tokens
        same = frame.budget == budget and was.checkpoint is view.checkpoint and was.systems is view.systems
        below = count - frame.request - view.systems.fixed <= self.settings.policy.trigger * frame.room
        if not (same and below and self._shaper.needless(view, whole=True)):
            return None
        self.log.monitor.measured(view.tokens + view.systems.fixed, self.settings.budget)
        return Draft(view, frame, last.head, None, 0, last.messages[: len(last.head)] + view.messages, count)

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
        given = view
        if settings.rules:
            view, stored = unexpired(self.log, view), unexpired(self.log, stored)
        if view.systems.fixed != fixed:
            frame = frame_for(budget, counter, view.systems.fixed, tools, correction)
        draft = self.filler.filled(view, stored, frame, query)
        if settings.policy.by_task:
            self.log.monitor.measured(draft.tokens - frame.request, settings.budget)
        if self._shaper.needless(draft.view, whole=draft.view is given):
            return draft, event
        most, tight = frame.request + view.systems.fixed + frame.room, frame
        while (draft := self._shaper.shaped(draft, tools)).tokens > most:
            # Placeholders take room too. The steps grow, so that a few rounds are enough.
            short = frame.room - tight.room
            tight = frame._replace(room=tight.room - max(draft.tokens - most, min(short, tight.room // 4)))
            draft = self.filler.filled(view, stored, tight, query)
        return draft, event

    def compact(self, *, dry_run: bool = False) -> Compaction | None:
        view = self.log.view()
        frame = self.log.frame(view)
        if dry_run:
            compacted = proposal(without_model(self.log), view, frame, manual=True)
            return compacted.checkpoint.event if compacted and compacted.checkpoint else None
        with self.log.monitor.listening():
            return settle(self.log, view, frame, manual=True)[1]

    def task(self) -> str | None:
        """The id of the current task, if the policy has tasks and one is known."""
        if not isinstance(self.filler, TaskFiller):
            return None
        return self.filler.board(self.log.view()).current.id or None

    def stats(self) -> Stats:
        view, budget = slide(unexpired(self.log, self.log.view()), self.settings.counts), self.settings.budget
        tokens = view.tokens + view.systems.fixed
        if self.settings.policy.by_task:
            with suppress(BudgetError):
                frame = self.log.frame(view)
                draft = self.filler.filled(view, view, frame, "")
                view, tokens = draft.view, draft.tokens - frame.request
        return Stats(
            messages=view.stored,
            total_messages=view.head.messages,
            tokens=tokens,
            total_tokens=view.head.tokens,
            budget=budget,
            compactions=len(self.log.store.events(self.log.key)),
            warning=tokens >= self.settings.warn_at * budget,
        )

    def shown(self, view: View) -> Prompt:
        """`view` as it is, with nothing recalled, evicted or cut."""
        frame = self.log.frame(view)
        return prompt_of(self.log, draft_of(self.log, view, frame), Correction(self.settings.counter.margin))

    def _settled(self, view: View, frame: Frame) -> tuple[View, Compaction | None]:
        if not self.settings.policy.by_task:
            self.log.monitor.measured(view.tokens + view.systems.fixed, self.settings.budget)
        cause = cause_of(self.log, view, frame)
        if cause is None or (cause != "options" and not self.settings.auto_compact):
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
