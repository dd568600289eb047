"""`Stats`, a session's message and token counts."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Stats:
    """A session's message and token counts, from `ContextWindow.stats()`."""

    messages: int
    """How many stored messages are in the window, the part of the log that prompts are built from."""
    total_messages: int
    """How many messages the whole log has."""
    tokens: int
    """The window's tokens, with system prompt and summary. It can exceed the budget until a compaction."""
    total_tokens: int
    """The tokens of the whole log."""
    budget: int
    """The most tokens that a prompt may take."""
    compactions: int
    """How many compactions the session has had."""
    warning: bool
    """Whether `usage` has reached `warn_at`."""

    @property
    def tokens_left(self) -> int:
        """`budget` less `tokens`, or 0 if that is negative."""
        return max(0, self.budget - self.tokens)

    @property
    def usage(self) -> float:
        """`tokens` as a share of the budget."""
        return self.tokens / self.budget

    @property
    def within_budget(self) -> bool:
        """Whether `tokens` is at most `budget`."""
        return self.tokens <= self.budget
