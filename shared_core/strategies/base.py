"""What a strategy must do."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from shared_core.steps import Step


@runtime_checkable
class Strategy(Protocol):
    """Picks the steps that stay word for word at a compaction.

    Its choice is a wish: pins and the newest turn's anchors are added to it, and the oldest of its
    steps are dropped if they do not fit.
    """

    def survivors(self, steps: Sequence[Step], room: int) -> list[Step]:
        """Those of `steps` to keep in `room` tokens."""
