"""The ways to write one message in JSON. Each module has the members of `Dialect`."""

from collections.abc import Mapping
from typing import Any, Protocol

from shared_core.transcripts.dialects import anthropic, langchain, llamaindex, openai, responses, sharegpt
from shared_core.transcripts.dialects.drafts import Draft


class Dialect(Protocol):
    def claims(self, data: Mapping[str, Any]) -> bool:
        """Whether `data` shows this dialect's marks."""

    def add(self, data: dict[str, Any], draft: Draft) -> None:
        """Add the messages that `data` amounts to. Raises `InvalidMessageError`."""


DIALECTS: dict[str, Dialect] = {
    "langchain": langchain,
    "llamaindex": llamaindex,
    "sharegpt": sharegpt,
    "responses": responses,
    "anthropic": anthropic,
    "openai": openai,
}
"""The first that claims a message reads it, so the plainest is last."""
