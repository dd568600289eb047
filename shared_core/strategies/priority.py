"""The strategy that keeps the messages with the highest scores."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

from shared_core.errors import InvalidOptionError, whole_number
from shared_core.messages import Message, MessageLike, as_messages
from shared_core.strategies.base import Keeps
from shared_core.strategies.steps import Step

LEVELS = {"critical": 0.8, "high": 0.6, "medium": 0.4, "low": -math.inf}
_ROLES = {"system": 1.0, "developer": 1.0, "user": 0.8, "assistant": 0.7, "tool": 0.5, "function": 0.5}
_FULL_LENGTH = 1000


@dataclass(frozen=True)
class Score:
    """How `Priority` rates one message."""

    message: Message
    """The message that was rated."""
    position: int
    """Its position in the list, from 0."""
    score: float
    """Higher scores are kept first. The default scorer gives 0 to 1, by recency, role and length."""
    level: str
    """`critical` from 0.8, `high` from 0.6, `medium` from 0.4, and otherwise `low`."""


@dataclass(frozen=True)
class Priority(Keeps):
    """Keeps the `n` messages that score highest. A step scores as its best message."""

    n: int
    """The most messages that stay."""
    scorer: Callable[[Message, int, int], float] | None = None
    """A function `(message, position, total)` that returns a score. `position` starts at 0."""

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("n", self.n)
        if self.scorer is not None and not callable(self.scorer):
            raise InvalidOptionError(f"scorer must be a function, not {type(self.scorer).__name__}.")

    def survivors(self, steps: Sequence[Step], room: int) -> list[Step]:
        """The highest-scoring steps that fit in `room` tokens and `n` messages, oldest first."""
        scores = iter(self.scores([message for step in steps for message in step.messages]))
        worth = {step: max([next(scores).score for _ in step.entries]) for step in steps}
        return self._best(steps, worth.__getitem__, room, self.n)

    def scores(
        self, messages: Iterable[MessageLike], *, level: str | None = None, best_first: bool = False
    ) -> list[Score]:
        """The score of each of `messages`, or of those at one `level`."""
        if level is not None and level not in LEVELS:
            raise InvalidOptionError(f"level must be one of {', '.join(LEVELS)}, not {level!r:.60}.")
        listed = as_messages(messages)
        scores = [self._scored(message, position, len(listed)) for position, message in enumerate(listed)]
        scores = [score for score in scores if level in (None, score.level)]
        return sorted(scores, key=lambda s: (-s.score, -s.position)) if best_first else scores

    def _scored(self, message: Message, position: int, total: int) -> Score:
        given: object = (self.scorer or _usual)(message, position, total)
        if not isinstance(given, Real) or not math.isfinite(given):
            raise InvalidOptionError(f"scorer must return a finite number, not a {type(given).__name__}.")
        score = round(float(given), 9)  # So that 0.8 by the formula is not 0.7999999999999999.
        return Score(message, position, score, next(name for name, least in LEVELS.items() if score >= least))


def _usual(message: Message, position: int, total: int) -> float:
    recency, length = (position + 1) / total, min(1.0, len(message.text) / _FULL_LENGTH)
    return 0.5 * recency + 0.3 * _ROLES[message.role] + 0.2 * length
