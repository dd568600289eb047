"""What a strategy must do, and what the built-in ones share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from shared_core.errors import CtxwinError, InvalidOptionError, whole_number
from shared_core.strategies.steps import Step


@runtime_checkable
class Strategy(Protocol):
    """Picks the steps that stay word for word at a compaction.

    The engine adjusts the choice: it adds pins and the newest messages, and drops the oldest chosen steps if
    they do not fit.
    """

    def survivors(self, steps: Sequence[Step], room: int) -> list[Step]:
        """Those of `steps` to keep in `room` tokens."""


@dataclass(frozen=True, kw_only=True)
class Keeps:
    """The options of every built-in strategy: what stays whatever it picks, if the prompt has room."""

    keep_system: bool = True
    """If False, stored system messages leave with the messages around them."""
    keep_recent: int = 2
    """How many of the newest messages always stay."""
    min_messages: int = 3
    """The fewest messages that a compaction leaves."""

    def __post_init__(self) -> None:
        if not isinstance(self.keep_system, bool):
            raise InvalidOptionError(f"keep_system must be True or False, not {self.keep_system!r:.60}.")
        whole_number("keep_recent", self.keep_recent, 0)
        whole_number("min_messages", self.min_messages, 0)

    def _best(
        self, steps: Sequence[Step], worth: Callable[[Step], float], room: int, most: int | None
    ) -> list[Step]:
        """The last few steps, and then those worth the most that fit. Of two equals, the newer."""
        start, size = len(steps), 0
        while start and size < self.keep_recent:
            start -= 1
            size += len(steps[start].entries)
        kept = set(steps[start:])
        room -= sum(step.tokens for step in steps if step.pinned or step in kept)
        ranked = sorted(steps[:start], key=worth)
        for step in reversed(ranked):
            fits = step.tokens <= room and (most is None or size + len(step.entries) <= most)
            if fits and not step.pinned and worth(step) > float("-inf"):
                kept.add(step)
                room, size = room - step.tokens, size + len(step.entries)
        return [step for step in steps if step in kept]


def checked_strategy(strategy: object, name: str = "strategy") -> Strategy:
    if isinstance(strategy, type) or not isinstance(strategy, Strategy):
        raise InvalidOptionError(
            f"{name} must be an object with a method survivors(steps, room), such as SlidingWindow(20), "
            f"not {strategy!r:.60}."
        )
    return strategy


def target_of(strategy: Strategy) -> float | None:
    """The `target` share of the room that a built-in strategy keeps. None for any other strategy."""
    return getattr(strategy, "target", None) if isinstance(strategy, Keeps) else None


def choice_of(strategy: Strategy, steps: Sequence[Step], room: int) -> list[Step]:
    """The steps that `strategy` keeps, in order. Raises `InvalidOptionError` if it misbehaves."""
    name = f"{type(strategy).__name__}.survivors"
    try:
        wish = strategy.survivors(steps, room)
    except CtxwinError:
        raise
    except Exception as error:
        raise InvalidOptionError(
            f"strategy: {name} raised {type(error).__name__}. Nothing changed."
        ) from error
    try:
        chosen = set(wish)
    except TypeError:
        chosen = None
    if chosen is None or not chosen.issubset(steps):
        raise InvalidOptionError(f"strategy: {name} must return a list of the steps it was given.")
    return [step for step in steps if step in chosen]
