"""The messages in ctxwin's own export of sessions."""

from typing import Any

from shared_core.messages import evolve
from shared_core.sessions import lines
from shared_core.sessions.errors import SessionFileError
from shared_core.sessions.parser import parse
from shared_core.transcripts.conversation import Conversation, TranscriptError


def claims(first: Any) -> bool:
    """Whether `first`, a file's first JSON value, is the header of a ctxwin export."""
    return isinstance(first, dict) and first.get("format") == lines.FORMAT


def conversations(text: str) -> list[Conversation]:
    """A conversation for each session in the export `text`."""
    try:
        return [
            Conversation(
                tuple(evolve(entry.message, seq=None) for entry in session.contents.entries),
                place=f"line {session.line}",
                format="ctxwin",
                id=session.key.session_id,
            )
            for session in parse(text.split("\n"))
        ]
    except SessionFileError as error:
        raise TranscriptError(str(error)) from None
