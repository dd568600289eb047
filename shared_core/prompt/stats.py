"""A session's figures."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Stats:
    messages: int
    """The stored messages that are in the window."""
    total_messages: int
    """All in the log."""
    tokens: int
    """The window, with its system prompt and summary. It can pass the budget until the next compaction."""
    total_tokens: int
    """The whole log."""
    budget: int
    compactions: int
    warning: bool
    """Whether `usage` has reached `warn_at`."""

    @property
    def tokens_left(self) -> int:
        return max(0, self.budget - self.tokens)

    @property
    def usage(self) -> float:
        """`tokens` as a share of the budget."""
        return self.tokens / self.budget

    @property
    def within_budget(self) -> bool:
        return self.tokens <= self.budget
