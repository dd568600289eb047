"""What all policies share: when to compact, and how far."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from shared_core.errors import InvalidOptionError, fraction
from shared_core.policies.counts import Counts
from shared_core.strategies.steps import Step


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The base of the policies, which decide what happens to messages that no longer fit in the prompt."""

    name: ClassVar[str]
    """The string that selects this policy in `policy=`."""
    summarizes: ClassVar[bool] = False
    recalls: ClassVar[bool] = False
    default_long_term: ClassVar[bool] = False
    """Whether a window with a `user_id` recalls from the user's other sessions unless told not to."""
    default_tokens: ClassVar[int | None] = None
    """The budget when `max_tokens` is not given, unless the model's window is smaller."""

    trigger: float = 0.85
    """A compaction starts when the conversation fills this share of the tokens available to it."""
    target: float = 0.0
    """A compaction shrinks it to about this share. 0.0 means 0.6, or less under a lower `trigger`.

    The wider the gap, the longer the start of the prompt stays in the provider's cache.
    """

    def __post_init__(self) -> None:
        if self.target == 0.0:
            vars(self)["target"] = min(0.6, round(fraction("trigger", self.trigger) * 0.75, 3))
        if fraction("target", self.target) >= fraction("trigger", self.trigger):
            raise InvalidOptionError(f"target ({self.target}) must be below trigger ({self.trigger}).")

    @property
    def counts(self) -> Counts:
        return Counts()

    def recall_cap(self, room: int) -> int:
        """The most tokens of `room` that a recalled block may take."""
        return 0

    @property
    def collapses(self) -> bool:
        """Whether near-copies are collapsed before anything is evicted."""
        return False

    @property
    def summary_share(self) -> float | None:
        """The share of the evicted text that a summary keeps, unless that is left to the summarizer."""
        return None

    def adapted(self, steps: Sequence[Step], summary: int) -> tuple["Policy", dict[str, Any]]:
        """The policy for one compaction whose summary may take `summary` tokens, and the event's details."""
        return self, {}

    def summary_room(self, room: int, tool_work: bool) -> int:
        """The most tokens of `room` that the summary may take."""
        return 0

    def recall_room(self, room: int, tool_work: bool) -> int:
        """The tokens of `room` that are set aside for recall."""
        return 0
