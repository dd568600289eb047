"""Which task each message belongs to."""

from shared_core.policies.tasks.starter import STARTER
from shared_core.policies.tasks.types import Match, TaskTypes

__all__ = ["STARTER", "Match", "TaskTypes"]
