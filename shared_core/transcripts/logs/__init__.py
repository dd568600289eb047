"""The exports and logs of particular programs. Each module has the members of `LogReader`."""

from collections.abc import Sequence
from typing import Any, Protocol

from shared_core.transcripts.conversation import Conversation
from shared_core.transcripts.documents import Node
from shared_core.transcripts.file_state import Reading
from shared_core.transcripts.logs import (
    chatgpt,
    claude,
    claude_code,
    codex,
    gemini_cli,
    langsmith,
    pi,
    swe_agent,
    tau2,
)


class LogReader(Protocol):
    """A reader of one program's export or log."""

    def claims(self, values: Sequence[dict[str, Any]]) -> bool:
        """Whether these objects (a file's lines, a list's items, or one alone) are this program's."""

    def conversations(self, nodes: Sequence[Node], reading: Reading) -> list[Conversation]:
        """The conversations in `nodes`. What is skipped is noted in `reading`. Raises `TranscriptError`."""


READERS: dict[str, LogReader] = {
    "chatgpt": chatgpt,
    "claude": claude,
    "claude-code": claude_code,
    "codex": codex,
    "gemini-cli": gemini_cli,
    "pi": pi,
    "swe-agent": swe_agent,
    "tau2": tau2,
    "langsmith": langsmith,
}
AROUND_LISTS = ("swe-agent", "tau2", "langsmith")
"""Logs that wrap ordinary message lists. If a dialect is given as the format, only the lists are read."""
