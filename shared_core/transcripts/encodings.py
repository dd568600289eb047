"""From a transcript's bytes to its text."""

from shared_core.text import encodings
from shared_core.transcripts.conversation import TranscriptError

_ARCHIVES = {b"PK\x03\x04": "a ZIP archive", b"\x1f\x8b": "compressed with gzip"}


def decode(data: bytes) -> str:
    for magic, kind in _ARCHIVES.items():
        if data.startswith(magic):
            raise TranscriptError(f"the file is {kind}. Unpack it first.")
    try:
        return encodings.decode(data)
    except encodings.UndecodableError as error:
        raise TranscriptError.at(f"line {error.line}", error.cause) from None
