"""What every transcript format is read into."""

from dataclasses import dataclass

from shared_core.counters.base import Tool
from shared_core.errors import CtxwinError
from shared_core.messages import Message


class TranscriptError(CtxwinError, ValueError):
    """A transcript cannot be read."""

    @classmethod
    def at(cls, place: str, cause: str) -> "TranscriptError":
        """An error whose message starts with `place`, the position in the file, if that is known."""
        return cls(f"{place}: {cause}" if place else cause)


@dataclass(frozen=True)
class Conversation:
    """One conversation of a transcript: its messages, its tools and where it came from."""

    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    """The schemas that were sent with each request."""
    place: str = ""
    """Where it stands in its file, such as `line 3` or `[2].messages`. Empty if it is the whole file."""
    format: str = "openai"
    """What it was read as: one of `FORMATS`."""
    number: int = 1
    """Its position among the file's conversations, from 1."""
    id: str = ""
    """What the file calls it, if anything."""
    title: str = ""
