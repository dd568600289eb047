"""What all policies share: when to compact, and how far."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from shared_core.errors import InvalidOptionError, fraction


class Counts(NamedTuple):
    """A policy's limits in messages. System messages are not counted."""

    wanted: int = 2
    """The newest messages that outlast a compaction if there is room at all."""
    least: int = 3
    """Likewise, the fewest messages in all."""
    thread: int = 0
    """Takes the place of `wanted` outside tool work, where steps are small."""
    kept: int | None = None
    """The most that outlast a compaction."""
    due: int | None = None
    """So many cause a compaction."""
    sent: int | None = None
    """The most in a prompt."""


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Says what becomes of the steps that leave the window."""

    name: ClassVar[str]
    summarizes: ClassVar[bool] = False
    recalls: ClassVar[bool] = False

    trigger: float = 0.85
    """Compaction starts at this share of the room."""
    target: float = 0.6
    """It ends at about this share. The wider the gap, the longer the prompt's head stays cached."""

    def __post_init__(self) -> None:
        if fraction("target", self.target) >= fraction("trigger", self.trigger):
            raise InvalidOptionError(f"target ({self.target}) must be below trigger ({self.trigger}).")

    @cached_property
    def counts(self) -> Counts:
        return Counts()

    @cached_property
    def fingerprint(self) -> str:
        """A checkpoint that was made under another is rebuilt."""
        return f"{self.name}:{':'.join(str(count or '') for count in self.counts)}"

    @property
    def recall_cap(self) -> int:
        """The most tokens that a recalled block may take."""
        return 0

    def summary_room(self, room: int, tool_work: bool) -> int:
        """The most tokens of `room` that the summary may take."""
        return 0

    def recall_room(self, room: int, tool_work: bool) -> int:
        """The tokens of `room` that are set aside for recall."""
        return 0
