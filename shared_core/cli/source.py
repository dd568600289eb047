"""A transcript that is named on the command line."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import printable
from shared_core.errors import CtxwinError, InvalidOptionError
from shared_core.transcripts import FORMATS, Conversation, TranscriptError, read_conversations
from shared_core.transcripts.dates import ORDERS

STDIN = "-"


def name_of(file: str) -> str:
    return "standard input" if file == STDIN else file


def read(file: str, settings: CliSettings, numbers: Sequence[int] = ()) -> list[Conversation]:
    format, dates = settings.choice("format", FORMATS), settings.choice("dates", ORDERS)
    with located(file):
        try:
            data = sys.stdin.buffer.read() if file == STDIN else Path(file).read_bytes()
        except OSError as error:
            raise TranscriptError(f"{error.strerror}.") from None
        return choose(read_conversations(data, format, dates), numbers)


def choose(found: list[Conversation], numbers: Sequence[int]) -> list[Conversation]:
    """Those with these `numbers`, or all."""
    for number in numbers:
        if not 1 <= number <= len(found):
            raise InvalidOptionError(f"There is no conversation {number}: the file has {len(found):,}.")
    return [found[number - 1] for number in dict.fromkeys(numbers)] or found


def format_of(conversations: Sequence[Conversation]) -> str:
    """Messages with nothing but text look like OpenAI's, whoever wrote them."""
    return next((one.format for one in conversations if one.format != "openai"), "openai")


def heading(file: str, format: str) -> str:
    return f"{printable(name_of(file))} ({FORMATS[format]})"


@contextmanager
def located(file: str, place: str = "") -> Iterator[None]:
    """Start an error about the transcript with where it arose."""
    try:
        yield
    except InvalidOptionError:
        raise
    except CtxwinError as error:
        raise CtxwinError(": ".join(filter(None, [name_of(file), place, str(error)]))) from error
