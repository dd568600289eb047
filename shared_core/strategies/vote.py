"""`WeightedVote`, the strategy that combines other strategies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from shared_core.errors import InvalidOptionError, whole_number
from shared_core.strategies.base import Keeps, Strategy, checked_strategy, choice_of, target_of
from shared_core.strategies.steps import Step


@dataclass(frozen=True)
class WeightedVote(Keeps):
    """Combines strategies. A step gets the weight of each that keeps it, and the highest totals stay."""

    strategies: Sequence[Strategy]
    weights: Sequence[float] | None = None
    """A weight for each strategy. By default, all are equal."""
    n: int | None = None
    """The most messages that stay. By default, the highest `n` of the strategies, if all have one."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.strategies, list | tuple) or not self.strategies:
            raise InvalidOptionError("strategies must be a list of at least one strategy.")
        members = tuple(checked_strategy(s, f"strategies[{n}]") for n, s in enumerate(self.strategies))
        weights = (1.0,) * len(members) if self.weights is None else self.weights
        if not isinstance(weights, list | tuple) or len(weights) != len(members):
            raise InvalidOptionError(f"weights must be a list of {len(members)}, one for each strategy.")
        if not all(type(w) in (int, float) and 0 <= w < math.inf for w in weights) or not any(weights):
            raise InvalidOptionError(
                f"weights must be numbers from 0 up, and not all 0, not {weights!r:.60}."
            )
        counts = [getattr(member, "n", None) or 0 if isinstance(member, Keeps) else 0 for member in members]
        most = whole_number("n", self.n) if self.n is not None else max(counts) if all(counts) else None
        vars(self).update(strategies=members, weights=tuple(weights), n=most)

    @property
    def target(self) -> float | None:
        """The largest share of the room that a member asks for."""
        return max(target_of(member) or 0 for member in self.strategies) or None

    def survivors(self, steps: Sequence[Step], room: int) -> list[Step]:
        """The steps with the most votes that fit in `room` tokens and `n` messages, oldest first."""
        votes: dict[Step, float] = {}
        for member, weight in zip(self.strategies, self.weights or (), strict=True):
            for step in choice_of(member, steps, room):
                votes[step] = votes.get(step, 0) + weight
        share = round(room * (self.target or 1))
        return self._best(steps, lambda step: round(votes.get(step, 0), 9) or -math.inf, share, self.n)
