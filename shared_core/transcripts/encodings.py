"""From a transcript's bytes to its text."""

from shared_core.text import encodings
from shared_core.transcripts.conversation import TranscriptError


def decode(data: bytes) -> str:
    """Decode `data`. Raises `TranscriptError`, with the line, if it is not valid Unicode text."""
    try:
        return encodings.decode(data)
    except encodings.UndecodableError as error:
        raise TranscriptError.at(f"line {error.line}", error.cause) from None
