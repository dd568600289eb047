"""The ways to write one message in JSON. Each module has the members of `Dialect`."""

from collections.abc import Mapping
from typing import Any, Protocol

from shared_core.transcripts.dialects import anthropic, langchain, llamaindex, openai, responses, sharegpt
from shared_core.transcripts.dialects.drafts import Draft


class Dialect(Protocol):
    """A reader of one JSON format for a single message."""

    def claims(self, data: Mapping[str, Any]) -> bool:
        """Whether the message `data` looks like this dialect."""

    def add(self, data: dict[str, Any], draft: Draft) -> None:
        """Convert `data` and add the resulting messages to `draft`. Raises `InvalidMessageError`."""


DIALECTS: dict[str, Dialect] = {
    "langchain": langchain,
    "llamaindex": llamaindex,
    "sharegpt": sharegpt,
    "responses": responses,
    "anthropic": anthropic,
    "openai": openai,
}
"""The dialects by name. The first that claims a message reads it, so the most general is last."""
