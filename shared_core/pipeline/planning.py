"""Which steps stay. Everything here is pure."""

from collections.abc import Sequence

from shared_core.budget import Limits
from shared_core.errors import InvalidOptionError
from shared_core.options import Settings
from shared_core.pipeline.systems import aged
from shared_core.pipeline.view import View, with_steps
from shared_core.steps import OPENER, Step, newest_user, size_of, tokens_of

_UNBOUNDED = 2**62


def plan(view: View, limits: Limits, settings: Settings) -> View:
    """`view` without the steps and system messages that a compaction evicts."""
    steps, counts = view.steps, settings.policy.counts
    systems = aged(view.systems, limits.room, settings.counter)
    ceiling = limits.ceiling - systems.extra
    if any(step.pinned or step is steps[0] for step in steps if step.role != "user"):
        ceiling -= settings.counter.message(OPENER)
    target = max(0, min(limits.target - systems.extra, ceiling))
    choice = _Choice(steps, counts.kept)
    choice.add_newest(max(counts.wanted, 0 if view.tool_work else counts.thread), ceiling, counts.least)
    choice.add(_wished(settings, steps, target), target)
    choice.anchor(target, ceiling)
    return with_steps(view, choice.steps, systems)


def slide(view: View, messages: int) -> View:
    """`view` with at most `messages` messages, as far as the newest turn allows."""
    choice = _Choice(view.steps, messages)
    choice.add_newest(messages, _UNBOUNDED)
    choice.anchor(_UNBOUNDED, _UNBOUNDED)
    return with_steps(view, choice.steps)


def required(steps: Sequence[Step]) -> set[Step]:
    """The steps that every prompt holds: the pinned, the newest user message and the newest step."""
    user = newest_user(steps)
    return {*(s for s in steps if s.pinned), *steps[-1:], *([] if user is None else [steps[user]])}


def _wished(settings: Settings, steps: Sequence[Step], room: int) -> list[Step]:
    wish = settings.strategy.survivors(steps, room)
    try:
        chosen = set(wish)
    except TypeError:
        chosen = None
    if chosen is None or not chosen.issubset(steps):
        name = type(settings.strategy).__name__
        raise InvalidOptionError(f"strategy: {name}.survivors must return a list of the steps it was given.")
    return [step for step in steps if step in chosen]


class _Choice:
    """A growing set of steps that starts with the required ones. Pins do not count as messages."""

    def __init__(self, steps: Sequence[Step], most: int | None) -> None:
        self._all, self._most = steps, most or _UNBOUNDED
        self._required = required(steps)
        self._kept = set(self._required)
        self._wanted: set[Step] = set()
        self._tokens = tokens_of(self._kept)
        self._size = size_of(step for step in self._kept if not step.pinned)

    @property
    def steps(self) -> list[Step]:
        return [step for step in self._all if step in self._kept]

    def add_newest(self, messages: int, room: int, least: int = 0) -> None:
        """Add the newest `messages`, and then more until there are `least` in all."""
        start, size = len(self._all), 0
        while start and size < messages:
            start -= 1
            size += len(self._all[start].entries)
        self.add(self._all[start:], room)
        while start and self._size < least and self._kept.issuperset(self._all[start:]):
            start -= 1
            self.add(self._all[start : start + 1], room)
        self._wanted = set(self._kept)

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
                if self._fits(self._all[user], ceiling if step in self._wanted else room):
                    self._move(self._all[user], 1)
                    return
                self._move(step, -1)

    def _fits(self, step: Step, room: int) -> bool:
        return self._tokens + step.tokens <= room and self._size + len(step.entries) <= self._most

    def _move(self, step: Step, sign: int) -> None:
        if sign > 0:
            self._kept.add(step)
        else:
            self._kept.remove(step)
        self._tokens += sign * step.tokens
        self._size += sign * len(step.entries)
