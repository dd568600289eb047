"""Strategies that keep the newest steps."""

from collections.abc import Sequence
from dataclasses import dataclass

from shared_core.errors import fraction, whole_number
from shared_core.strategies.base import Keeps
from shared_core.strategies.steps import Step


@dataclass(frozen=True)
class TokenBudget(Keeps):
    """Keeps the newest steps that fit in a share of the room. This is the default strategy."""

    target: float | None = None
    """The share of the room to keep. Default: the policy's `target`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target is not None:
            fraction("target", self.target)

    def survivors(self, steps: Sequence[Step], room: int) -> list[Step]:
        """The newest steps that fit in their share of `room`, oldest first."""
        start, room = len(steps), round(room * (self.target or 1))
        while start and steps[start - 1].tokens <= room:
            start -= 1
            room -= steps[start].tokens
        return list(steps[start:])


@dataclass(frozen=True)
class SlidingWindow(Keeps):
    """Keeps the last `n` messages."""

    n: int
    """The most messages that stay."""

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("n", self.n)

    def survivors(self, steps: Sequence[Step], room: int) -> list[Step]:
        """The newest whole steps that hold at most `n` messages."""
        start, left = len(steps), self.n
        while start and len(steps[start - 1].entries) <= left:
            start -= 1
            left -= len(steps[start].entries)
        return list(steps[start:])
