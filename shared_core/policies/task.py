"""The policy for an assistant that does unrelated jobs in one session."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from shared_core.errors import fraction, whole_number
from shared_core.policies.base import Policy
from shared_core.policies.counts import Counts
from shared_core.policies.tasks import TaskTypes

_TURNS_DUE = 30
_RECALL_TOKENS = 800


@dataclass(frozen=True, kw_only=True)
class TaskPolicy(Policy):
    """Sends the current task's notes, summary and last turns, and nothing of the other tasks."""

    name: ClassVar[str] = "task"
    summarizes: ClassVar[bool] = True
    recalls: ClassVar[bool] = True
    default_long_term: ClassVar[bool] = True
    default_tokens: ClassVar[int | None] = 8000

    keep_turns: int = 5
    """How many of the current task's finished turns are sent. Long ones are shortened."""
    summary_tokens: int = 1500
    """The most tokens that the summaries take in a prompt."""
    notes_tokens: int = 1000
    """The most tokens that the task's notes take in a prompt."""
    types: Mapping[str, Any] | None = None
    """Each type's keywords and notes. Default: those in the notes folder, or else the starter set."""
    threshold: float = 0.8
    """How well a task must match its type's keywords, from 0 to 1, for that type's notes to be sent."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("keep_turns", "summary_tokens", "notes_tokens"):
            whole_number(name, getattr(self, name))
        fraction("threshold", self.threshold)
        if self.types is not None:
            TaskTypes(self.types)

    @property
    def counts(self) -> Counts:
        # A task's last turns are read back from the log, so a compaction need not keep them.
        return Counts(turns=1, turns_due=_TURNS_DUE)

    def recall_cap(self, room: int) -> int:
        return _RECALL_TOKENS

    def summary_room(self, room: int, tool_work: bool) -> int:
        return min(self.summary_tokens, room // 3)
