"""Which task each message belongs to."""

from shared_core.policies.tasks.starter import STARTER
from shared_core.policies.tasks.types import TaskTypes

__all__ = ["STARTER", "TaskTypes"]
