"""What a token counter must do."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from shared_core.messages import Message

Tool = Mapping[str, Any]
"""A tool's schema, in OpenAI's format."""


@runtime_checkable
class TokenCounter(Protocol):
    """Counts a request as the sum of `request(...)` and `message(...)` for each of its messages."""

    @property
    def name(self) -> str:
        """Stored beside each count. Two counters with one name must count alike."""

    @property
    def margin(self) -> float:
        """The share by which the true count may exceed this one; 0 if it is exact."""

    def text(self, text: str) -> int:
        """The tokens of bare text."""

    def message(self, message: Message) -> int:
        """All that `message` adds to a request: framing, text, media, reasoning and tool calls."""

    def request(self, tools: Sequence[Tool] = (), *, system: bool = False) -> int:
        """What a request costs beside its messages, with or without a leading system message."""
