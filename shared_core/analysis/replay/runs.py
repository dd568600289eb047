"""The record of a replay: one call for each request that the model would have got."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from shared_core.messages import Message
from shared_core.records import Compaction

CACHED_PRICE = 0.1
"""What a cached token costs, as a share of a fresh one."""
SHORTEST_CACHED = 1024
"""Providers cache no shorter prefix."""

Reach = Literal["whole", "part", "none"]


@dataclass(frozen=True)
class Call:
    """One prompt, kept as its difference from the one before, so that a run grows linearly."""

    position: int
    """How many of the conversation's messages came before it."""
    shared: int
    """How many leading messages it has in common with the prompt before."""
    added: tuple[Message, ...]
    """The messages after those."""
    tokens: int
    shared_tokens: int
    compaction: Compaction | None = None

    @property
    def billed(self) -> float:
        """Its price with prefix caching, in fresh tokens."""
        cached = self.shared_tokens if self.shared_tokens >= SHORTEST_CACHED else 0
        return self.tokens - cached + cached * CACHED_PRICE


@dataclass(frozen=True)
class Run:
    """One conversation under one policy."""

    policy: str
    budget: int
    calls: tuple[Call, ...]
    first_message: Reach
    """How much of the first user message is in the last prompt, word for word."""

    def prompts(self) -> Iterator[tuple[Message, ...]]:
        """Each call's whole prompt."""
        prompt: tuple[Message, ...] = ()
        for call in self.calls:
            prompt = prompt[: call.shared] + call.added
            yield prompt
