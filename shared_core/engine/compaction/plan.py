"""Chooses the steps that stay word for word at a compaction. Every function here is pure."""

from collections.abc import Sequence
from dataclasses import replace

from shared_core.engine.budget import Frame, Held, Limits, limits_for, most_held
from shared_core.engine.compaction.duplicates import without_orphans
from shared_core.engine.compaction.thinking import opening_step
from shared_core.engine.compaction.turns import needs_opener, recent_start, with_recent
from shared_core.engine.systems import aged, since
from shared_core.engine.view import View, task_step, with_steps
from shared_core.errors import warn
from shared_core.options.settings import Settings
from shared_core.strategies.base import choice_of, target_of
from shared_core.strategies.steps import OPENER, Step, newest_user, size_of, tokens_of

_UNBOUNDED = 2**62
_LEDGER_RATIO = 6
_EXCHANGE = 3
"""Messages: a question, its reply and the next question."""
_BRIEF = 200
"""Tokens of a message in a quick back and forth, which is hard to follow from one exchange."""


def plan(view: View, limits: Limits, settings: Settings) -> View:
    """`view` without the steps and system messages that a compaction evicts."""
    counts, strategy = settings.counts, settings.strategy
    steps, yielding = _with_held_in_share(view.steps, limits.room) if settings.rules else (view.steps, [])
    systems = aged(view.systems, limits.room, settings.counter)
    ceiling = limits.ceiling - systems.extra
    if needs_opener(steps):
        ceiling -= settings.counter.message(OPENER)
    target = max(0, min(limits.target - systems.extra, ceiling))
    choice = _Choice(steps, counts.kept, counts.least)
    choice.require(opening_step(view._replace(steps=tuple(steps)), settings))
    choice.add_task(min(limits.room // 3, ceiling), ceiling)
    choice.add_turns(counts.turns, ceiling)
    choice.add_newest(counts.wanted, ceiling)
    if counts.thread and not view.tool_work:
        # The last exchange stays even if its reply has to be shortened, unless little of that would be left.
        # The ones before it must not crowd recall out.
        whole = {*choice.steps, *(step for step in steps[-_EXCHANGE:] if step.role != "assistant")}
        roomy = tokens_of(whole) <= limits.room // 2
        choice.add_newest(_EXCHANGE, _UNBOUNDED if roomy else max(ceiling, limits.room * 3 // 4))
        brief = all(step.tokens <= _BRIEF for step in steps[-counts.thread :])
        choice.add_newest(counts.thread, ceiling if brief else min(ceiling, limits.trigger - limits.summary))
    choice.add(choice_of(strategy, steps, round(target / (target_of(strategy) or 1))), target)
    choice.top_up(ceiling)
    choice.anchor(target, ceiling)
    kept = without_orphans(choice.steps) if view.edits else choice.steps
    if gone := sum(step not in kept for step in yielding):
        warn(
            f"Whitelisted messages outgrew their share of {most_held(limits.room).steps:,} tokens, so "
            f"the oldest {gone:,} left the prompt. They stay in the log. Raise max_tokens to keep more."
        )
    if not getattr(strategy, "keep_system", True) and len(kept) < len(steps):
        systems = since(systems, kept[0].seq or view.head.seq + 1, settings.counter)
    if yielding:
        originals = dict(zip(steps, view.steps, strict=True))
        kept = [originals[step] for step in kept]
    return with_steps(view, kept, systems)


def slide(view: View, settings: Settings) -> View:
    """`view` with at most `counts.sent` messages, as far as the newest turn allows."""
    counts = settings.counts
    if not counts.sent:
        return view
    choice = _Choice(view.steps, counts.sent, counts.least)
    choice.require(opening_step(view, settings))
    choice.add_turns(counts.turns, _UNBOUNDED)
    choice.add_newest(counts.sent, _UNBOUNDED)
    choice.top_up(_UNBOUNDED)
    choice.anchor(_UNBOUNDED, _UNBOUNDED)
    return with_steps(view, choice.steps)


def limits_of(view: View, frame: Frame, settings: Settings) -> Limits:
    held = held_in(view, frame.room)
    limits = limits_for(
        settings.policy,
        frame.room,
        compacted=view.overflowed,
        tool_work=view.tool_work,
        in_loop=view.in_loop,
        held=held,
        least_summary=settings.least_summary,
        expected=_expected_summary(view) if view.tool_work else None,
    )
    return with_recent(limits, view, held, settings) if settings.counts.turns else limits


def _expected_summary(view: View) -> int:
    """A ledger is often far below its cap, and the steps should have the rest."""
    return (view.summary.tokens if view.summary else 0) + view.step_tokens // _LEDGER_RATIO


def held_in(view: View, room: int) -> Held:
    most = most_held(room)
    sentences = sum([item.tokens + 2 for item in view.items if item.kind == "protected"])
    return Held(
        min(tokens_of([s for s in view.steps if s.pinned]), most.steps), min(sentences, most.sentences)
    )


def required(steps: Sequence[Step]) -> set[Step]:
    """The steps that every prompt holds: the pinned, the newest user message and the newest step."""
    user = newest_user(steps)
    return {*(s for s in steps if s.pinned), *steps[-1:], *([] if user is None else [steps[user]])}


def _with_held_in_share(steps: Sequence[Step], room: int) -> tuple[Sequence[Step], list[Step]]:
    """`steps` with the oldest whitelisted ones set free, if pins and newer ones fill the share; and those."""
    held = [step for step in steps if step.pinned]
    over, freed = tokens_of(held) - most_held(room).steps, {}
    for step in held:
        if over > 0 and not any(message.pinned for message in step.messages):
            freed[step] = replace(step, pinned=False)
            over -= step.tokens
    return [freed.get(step, step) for step in steps], list(freed.values())


class _Choice:
    """A growing set of steps that starts with the required ones. Pins do not count as messages."""

    def __init__(self, steps: Sequence[Step], most: int | None, least: int) -> None:
        self._all, self._most, self._least = steps, most or _UNBOUNDED, least
        self._required = required(steps)
        self._kept = set(self._required)
        self._wanted: set[Step] = set()
        self._tokens = tokens_of(self._kept)
        self._size = size_of(step for step in self._kept if not step.pinned)

    @property
    def steps(self) -> list[Step]:
        return [step for step in self._all if step in self._kept]

    def require(self, step: Step | None) -> None:
        if step and step not in self._kept:
            self._move(step, 1)
            self._required.add(step)

    def add_task(self, most: int, room: int) -> None:
        """Add the request that a "continue" refers to, if it takes at most `most` tokens."""
        task = task_step(self._all)
        if task and task not in self._kept and task.tokens <= most and self._fits(task, room):
            self.require(task)

    def add_turns(self, turns: int, room: int) -> None:
        """Add the last `turns`, however many messages they have."""
        for step in reversed(self._all[recent_start(self._all, turns) :] if turns else ()):
            if step not in self._kept:
                if not self._fits(step, room, counted=False):
                    break
                self._move(step, 1)

    def add_newest(self, messages: int, room: int) -> None:
        start, size = len(self._all), 0
        while start and size < messages:
            start -= 1
            size += len(self._all[start].entries)
        self.add(self._all[start:], room)
        self._wanted = set(self._kept)

    def top_up(self, room: int) -> None:
        """Add the newest steps until there are enough messages in all."""
        for step in reversed(self._all):
            if self._size >= self._least:
                return
            if step not in self._kept:
                if not self._fits(step, room):
                    return
                self._move(step, 1)
                self._wanted.add(step)

    def add(self, steps: Sequence[Step], room: int) -> None:
        """Add `steps` from the newest back, up to the first that does not fit."""
        for step in reversed(steps):
            if step not in self._kept:
                if not self._fits(step, room):
                    break
                self._move(step, 1)

    def anchor(self, room: int, ceiling: int) -> None:
        """Start at a user message: add the first turn's own, or give up the rest of that turn."""
        start = next((n for n, s in enumerate(self._all) if s in self._kept and not s.pinned), None)
        if start is None or self._all[start].role == "user":
            return
        user = newest_user(self._all[:start])
        if user is None or self._all[user] in self._kept:
            return
        for step in self._all[start:]:
            if step.role == "user":
                return
            if step in self._kept and step not in self._required:
                tokens = ceiling if step in self._wanted else room
                needed = self._size - len(step.entries) < self._least
                if self._fits(self._all[user], tokens, counted=not needed):
                    self._move(self._all[user], 1)
                    return
                self._move(step, -1)

    def _fits(self, step: Step, room: int, *, counted: bool = True) -> bool:
        too_many = counted and self._size + len(step.entries) > self._most
        return self._tokens + step.tokens <= room and not too_many

    def _move(self, step: Step, sign: int) -> None:
        if sign > 0:
            self._kept.add(step)
        else:
            self._kept.remove(step)
        self._tokens += sign * step.tokens
        self._size += sign * len(step.entries)
