"""Runs the stages that turn a session's log into a prompt: compact, fill, shape."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from shared_core.counters.base import Tool
from shared_core.counters.calibration import Correction
from shared_core.engine.budget import Frame, frame_for
from shared_core.engine.build.explain import prompt_of
from shared_core.engine.build.provider_rules import Shaper
from shared_core.engine.compaction import background
from shared_core.engine.compaction.commit import settle
from shared_core.engine.compaction.expiry import unexpired
from shared_core.engine.compaction.plan import slide
from shared_core.engine.compaction.proposal import cause_of, proposal
from shared_core.engine.compaction.summary import without_model
from shared_core.engine.compaction.thinking import can_wait
from shared_core.engine.draft import Draft, draft_of
from shared_core.engine.log import Log
from shared_core.engine.systems import systems_of
from shared_core.engine.view import View, extended
from shared_core.errors import BudgetError
from shared_core.messages import Message, evolve
from shared_core.options.tool_effects import annotated_effects
from shared_core.prompt import Prompt
from shared_core.prompt.stats import Stats
from shared_core.recall import Recaller
from shared_core.records import Compaction, Entry
from shared_core.runtime.replay import once, repeatable
from shared_core.stores.read_scope import one_read
from shared_core.strategies.steps import counted


class Engine:
    """Builds the prompts of one session, and compacts it."""

    def __init__(self, log: Log) -> None:
        self.log, self.settings = log, log.settings
        self.recaller = Recaller(
            log.store,
            log.key,
            log.settings.counter,
            long_term=log.settings.long_term,
            embedder=log.settings.embedder,
        )
        self.filler = log.mode.filler(log, self.recaller)
        self._shaper = Shaper(log)

    @repeatable
    @one_read
    def build(
        self,
        pending: Sequence[Message] = (),
        query: str | None = None,
        tools: Sequence[Tool] = (),
        reserved: int = 0,
        lead: Sequence[Entry] | None = None,
        *,
        compact: bool = True,
    ) -> Prompt:
        """Build the next prompt. `lead`, if given, replaces the log's leading system messages.

        `compact=False` has the effect of `auto_compact=False` for this call.
        """
        if tools:
            self.log.annotated = {**self.log.annotated, **annotated_effects(tools)}
        if self.log.monitor.callback is None:
            return self._build(pending, query, tools, reserved, lead, compact)
        with self.log.monitor.listening():
            return self._build(pending, query, tools, reserved, lead, compact)

    def _build(
        self,
        pending: Sequence[Message],
        query: str | None,
        tools: Sequence[Tool],
        reserved: int,
        lead: Sequence[Entry] | None,
        compact: bool,
    ) -> Prompt:
        settings, counter, calibration = self.settings, self.settings.counter, self.settings.calibration
        budget, unsent = settings.budget - reserved, self._counted(pending) if pending else ()
        view = self._led(self.log.first_view(), lead)
        if calibration is None or not calibration.informative:
            correction = Correction(counter.margin)
            draft, event = self._draft(view, unsent, query, tools, budget, lead, correction, compact)
            return self._prompt(draft, correction, event)
        schemas = counter.request(tools) - counter.request()
        whole = extended(view, view.head, unsent, settings)
        draft = draft_of(self.settings.counter, whole, Frame(budget, counter.request(tools), len(tools), 0))
        assumed, first = calibration.correction(draft.messages, draft.tokens, schemas), None
        while True:
            draft, event = self._draft(view, unsent, query, tools, budget, lead, assumed, compact)
            # Evicting and recalling change the mix of scripts, and with it the correction.
            correction, first = calibration.correction(draft.messages, draft.tokens, schemas), first or event
            if draft.tokens <= correction.usable(budget):
                return self._prompt(draft, correction, first)
            assumed = correction._replace(margin=correction.margin + 0.03)
            view = self._led(self.log.first_view(), lead)

    def _prompt(self, draft: Draft, correction: Correction, event: Compaction | None) -> Prompt:
        if draft.hash:
            self._shaper.binding.record(draft.hash, draft.view.head)
        if draft.block and self.log.monitor.wants_recalls:
            once((self, "recalled"), partial(self.log.monitor.recalled, draft.block.scored))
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
        compact: bool,
    ) -> tuple[Draft, Compaction | None]:
        settings, fixed = self.settings, view.systems.fixed
        frame = frame_for(budget, settings.counter, fixed, tools, correction)
        if (in_use := self.log.mode.tokens_in_use(view)) is not None:
            self.log.monitor.measured(in_use, settings.budget)
        cause = cause_of(self.log, view, frame)
        if cause != "options" and not (compact and settings.auto_compact):
            cause = None
        # Waiting is of use only if the thinking is then sent. A recalled block may have had to shrink.
        for waiting in (can_wait(cause, view, frame.room, settings), False):
            settled, event = (
                (view, None)
                if waiting
                else once((self, "settled"), partial(self._settled, view, frame, cause))
            )
            settled = self._led(settled, lead)
            draft = self._filled(settled, pending, query, tools, frame, fixed, correction)
            if not waiting or any(message.reasoning for message in draft.messages):
                break
        return draft, event

    def _filled(
        self,
        view: View,
        pending: Sequence[Entry],
        query: str | None,
        tools: Sequence[Tool],
        frame: Frame,
        fixed: int,
        correction: Correction,
    ) -> Draft:
        """The draft of `view`. `frame` was made for a system prompt of `fixed` tokens."""
        settings, stored = self.settings, view
        if pending:
            view = extended(view, view.head, pending, settings)
        given = view
        if settings.rules:
            view, stored = unexpired(self.log, view), unexpired(self.log, stored)
        if view.systems.fixed != fixed:
            frame = frame_for(frame.budget, settings.counter, view.systems.fixed, tools, correction)
        draft = self.filler.filled(view, stored, frame, query)
        if self.log.mode.tokens_in_use(view) is None:
            self.log.monitor.measured(draft.tokens - frame.request, settings.budget)
        if self._shaper.needless(draft.view, whole=draft.view is given):
            return draft
        most, tight = frame.request + view.systems.fixed + frame.room, frame
        while (draft := self._shaper.shaped(draft, tools)).tokens > most:
            # Placeholders take room too. The steps grow, so that a few rounds are enough.
            short = frame.room - tight.room
            tight = frame._replace(room=tight.room - max(draft.tokens - most, min(short, tight.room // 4)))
            draft = self.filler.filled(view, stored, tight, query)
        return draft

    @repeatable
    def compact(self, *, dry_run: bool = False) -> Compaction | None:
        view = self.log.first_view()
        frame = self.log.frame(view)
        if dry_run:
            compacted = proposal(without_model(self.log), view, frame, manual=True)
            return compacted.checkpoint.event if compacted and compacted.checkpoint else None
        with self.log.monitor.listening():
            return settle(self.log, view, frame, manual=True)[1]

    def task(self) -> str | None:
        """The id of the current task, if the policy has tasks and one is known."""
        return self.filler.task(self.log.view())

    @repeatable
    def stats(self) -> Stats:
        view, budget = slide(unexpired(self.log, self.log.view()), self.settings), self.settings.budget
        tokens = view.tokens + view.systems.fixed
        if self.log.mode.tokens_in_use(view) is None:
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
        """`view` as a Prompt, with nothing recalled, evicted or cut."""
        frame = self.log.frame(view)
        return prompt_of(
            self.log, draft_of(self.settings.counter, view, frame), Correction(self.settings.counter.margin)
        )

    def _settled(self, view: View, frame: Frame, cause: str | None) -> tuple[View, Compaction | None]:
        if cause is None:
            return view, None
        if self.settings.background:
            # The trigger lies below the room, so the turns that come meanwhile still fit.
            background.start(self.log, lambda: settle(self.log, self.log.first_view(), frame)[1])
            return view, None
        return settle(self.log, view, frame)

    def _led(self, view: View, lead: Sequence[Entry] | None) -> View:
        if lead is None:
            return view
        systems = systems_of(self.settings.system, lead, view.systems.later, self.settings.counter)
        return view._replace(systems=systems)
