"""The policy for conversations of thousands of turns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from shared_core.errors import InvalidOptionError, fraction, whole_number
from shared_core.policies.adaptation import changes, pressure_of
from shared_core.policies.base import Policy
from shared_core.policies.counts import Counts
from shared_core.policies.memory_use import memory_use
from shared_core.policies.standard import HybridPolicy
from shared_core.strategies.steps import Step

_LEAST_TARGET = 0.1
_LEAST_GAP = 0.1
"""Between target and trigger. With less, compactions would follow each other too closely."""
_LEAST_RATIO = 0.05


@dataclass(frozen=True, kw_only=True)
class TieredPolicy(HybridPolicy):
    """Keeps the last turns, collapses repetition before it summarises, and cuts where the topic changes."""

    name: ClassVar[str] = "tiered"

    keep_turns: int = 5
    """How many finished turns stay word for word, if they fit."""
    max_turns: int = 50
    """Compact when the window has this many turns."""
    collapse: bool = True
    """Reduce near-copies among the older turns to what differs."""
    topic_reach: int = 3
    """The most turns by which a compaction's cut may move to reach a change of topic."""
    summary_ratio: float = 0.18
    """The share of the evicted text that the summary keeps."""
    adaptive: bool = False
    """Compress harder under pressure, and more gently when the user repeats things or writes quickly."""
    pressure: Callable[[], Any] | None = None
    """A function, sync or async, that returns the used share of some limit, or None. Default: memory use."""
    pressure_at: float = 0.7
    """The pressure above which compression is harder."""

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("max_turns", self.max_turns, whole_number("keep_turns", self.keep_turns) + 2)
        whole_number("topic_reach", self.topic_reach, 0)
        fraction("summary_ratio", self.summary_ratio)
        fraction("pressure_at", self.pressure_at)
        for name in ("collapse", "adaptive"):
            if not isinstance(getattr(self, name), bool):
                raise InvalidOptionError(f"{name} must be True or False, not {getattr(self, name)!r:.60}.")
        if self.pressure is not None and not callable(self.pressure):
            raise InvalidOptionError(f"pressure must be a function, not {type(self.pressure).__name__}.")
        if self.pressure is not None and not self.adaptive:
            raise InvalidOptionError("pressure is read only with adaptive=True. Set both.")
        if self.keep_messages:
            raise InvalidOptionError("The tiered policy counts turns. Set keep_turns, not keep_messages.")

    @property
    def counts(self) -> Counts:
        return Counts(turns=self.keep_turns, turns_due=self.max_turns, turns_moved=self.topic_reach)

    @property
    def collapses(self) -> bool:
        return self.collapse

    @property
    def summary_share(self) -> float:
        return self.summary_ratio

    def adapted(self, steps: Sequence[Step], summary: int) -> tuple[Policy, dict[str, Any]]:
        if not self.adaptive:
            return self, {}
        pressure = pressure_of(memory_use if self.pressure is None else self.pressure)
        found = changes([s.entries[0].message for s in steps if s.role == "user"], pressure, self.pressure_at)
        policy = self
        if shift := sum(change["change"] for change in found):
            policy = replace(
                self,
                target=_moved(self.target, shift, _LEAST_TARGET, self.trigger - _LEAST_GAP),
                summary_ratio=_moved(self.summary_ratio, shift, _LEAST_RATIO, 1.0),
                summary_tokens=int(summary * (1 - shift)) or self.summary_tokens,
            )
        figures = {"target": policy.target, "summary_ratio": policy.summary_ratio}
        return policy, {"pressure": pressure and round(pressure, 3), "changes": found, **figures}


def _moved(share: float, shift: float, least: float, most: float) -> float:
    """A setting that is already beyond a bound goes no further."""
    return max(min(least, share), min(round(share - shift, 3), max(most, share)))
