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
    """What to call `file` in output."""
    return "standard input" if file == STDIN else file


def read(file: str, settings: CliSettings, numbers: Sequence[int] = ()) -> list[Conversation]:
    """Read the conversations of `file` with these `numbers`, or all of them. `-` is standard input."""
    format, dates = settings.choice("format", FORMATS), settings.choice("dates", ORDERS)
    with located(file):
        try:
            data = sys.stdin.buffer.read() if file == STDIN else Path(file).read_bytes()
        except OSError as error:
            raise TranscriptError(f"{error.strerror}.") from None
        return choose(read_conversations(data, format, dates), numbers)


def choose(found: list[Conversation], numbers: Sequence[int]) -> list[Conversation]:
    """The conversations with these `numbers`, counted from 1, or all if none is given."""
    for number in numbers:
        if not 1 <= number <= len(found):
            raise InvalidOptionError(f"There is no conversation {number}: the file has {len(found):,}.")
    return [found[number - 1] for number in dict.fromkeys(numbers)] or found


def format_of(conversations: Sequence[Conversation]) -> str:
    """The file's format: the first other than `openai`, which is what any plain message looks like."""
    return next((one.format for one in conversations if one.format != "openai"), "openai")


def heading(file: str, format: str) -> str:
    """A report's title: the file's name and its format."""
    return f"{printable(name_of(file))} ({FORMATS[format]})"


@contextmanager
def located(file: str, place: str = "") -> Iterator[None]:
    """A context that starts an error's message with the file's name and the position in it."""
    try:
        yield
    except InvalidOptionError:
        raise
    except CtxwinError as error:
        raise CtxwinError(": ".join(filter(None, [name_of(file), place, str(error)]))) from error
