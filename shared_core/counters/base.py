"""What a token counter must do."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from shared_core.messages import Message

Tool = Mapping[str, Any]
"""A tool's schema, in OpenAI's format."""


@runtime_checkable
class TokenCounter(Protocol):
    """The protocol for `counter=`.

    A request's tokens are `request(...)` plus `message(...)` for each of its messages.
    """

    @property
    def name(self) -> str:
        """An id that is stored with each count. Two counters with the same name must give the same counts."""

    @property
    def margin(self) -> float:
        """The share by which the true count may exceed this counter's, such as 0.25; 0 if it is exact."""

    def text(self, text: str) -> int:
        """The tokens of bare text."""

    def message(self, message: Message) -> int:
        """All that `message` adds to a request: framing, text, media, reasoning and tool calls."""

    def request(self, tools: Sequence[Tool] = (), *, system: bool = False) -> int:
        """The tokens that a request adds to its messages: its framing and the schemas of `tools`.

        `system` says whether the request starts with a system message.
        """
