"""One policy's figures over all the conversations of a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import get_args

from shared_core.analysis.replay.runs import Reach, Run


@dataclass(frozen=True)
class Totals:
    """Token and compaction figures for one policy, over one or more replayed conversations."""

    last_tokens: int
    """The tokens of the last prompt; for several conversations, the mean of their last prompts."""
    mean_tokens: int
    max_tokens: int
    total_tokens: int
    billed_tokens: int
    """`total_tokens`, with cached prefixes at their lower price."""
    over_budget: int
    compactions: int
    first_message: dict[Reach, int]
    """In how many conversations the last prompt holds the first user message whole, in part, or not."""

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Totals":
        """Add up `runs`, which are all of one policy."""
        calls = [call for run in runs for call in run.calls]
        return cls(
            last_tokens=round(fmean(run.calls[-1].tokens for run in runs)),
            mean_tokens=round(fmean(call.tokens for call in calls)),
            max_tokens=max(call.tokens for call in calls),
            total_tokens=sum(call.tokens for call in calls),
            billed_tokens=round(sum(call.billed for call in calls)),
            over_budget=sum(call.tokens > run.budget for run in runs for call in run.calls),
            compactions=sum(call.compaction is not None for call in calls),
            first_message={kind: sum(run.first_message == kind for run in runs) for kind in get_args(Reach)},
        )
