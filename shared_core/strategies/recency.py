"""Strategies that keep the newest steps."""

from collections.abc import Sequence
from dataclasses import dataclass

from shared_core.steps import Step


@dataclass(frozen=True)
class TokenBudget:
    """Drops the oldest steps until the rest fit."""

    def survivors(self, steps: Sequence[Step], room: int) -> list[Step]:
        """The newest steps that fit in `room`, oldest first."""
        start = len(steps)
        while start and steps[start - 1].tokens <= room:
            start -= 1
            room -= steps[start].tokens
        return list(steps[start:])
