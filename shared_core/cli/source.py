"""A transcript that is named on the command line."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shared_core.errors import CtxwinError, InvalidOptionError
from shared_core.formats import Conversation, TranscriptError, read_conversations

STDIN = "-"


def name_of(file: str) -> str:
    return "standard input" if file == STDIN else file


def read(file: str) -> list[Conversation]:
    with located(file):
        try:
            data = sys.stdin.buffer.read() if file == STDIN else Path(file).read_bytes()
        except OSError as error:
            raise TranscriptError(f"{error.strerror}.") from None
        return read_conversations(data)


@contextmanager
def located(file: str, place: str = "") -> Iterator[None]:
    """Start an error about the transcript with where it arose."""
    try:
        yield
    except InvalidOptionError:
        raise
    except CtxwinError as error:
        raise CtxwinError(": ".join(filter(None, [name_of(file), place, str(error)]))) from error
