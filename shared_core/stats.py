"""A session's figures."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Stats:
    messages: int
    """The stored messages that are in the window."""
    total_messages: int
    """All in the log."""
    tokens: int
    """The window, with its system prompt and summary. Above the budget if a compaction is due."""
    total_tokens: int
    """The whole log."""
    budget: int
    compactions: int
