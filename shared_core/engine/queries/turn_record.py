"""The record of one turn, and how the log divides into turns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from shared_core.engine.queries.keywords import keywords_of
from shared_core.messages import SYSTEM_ROLES, Message
from shared_core.options.rules import Rulebook
from shared_core.options.rules.reader import Rules
from shared_core.records import SessionKey
from shared_core.stores.base import Store
from shared_core.text.secrets import redact
from shared_core.text.values import values_in

_FIRST_PAGE, _LARGEST_PAGE = 32, 1024
_NO_RULES = Rulebook(Rules())
"""It still reads intents from metadata."""


class ExactValue(NamedTuple):
    """An id, date, amount or similar value, exactly as it stands in a message."""

    label: str
    """The key that the value was given under, or else its kind."""
    text: str
    kind: str
    """`id`, `date`, `time`, `amount`, `place`, `setting` or `detail`."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    """A user's message, or a reply with all its tool calls and their results."""

    time: datetime | None
    """When the turn's first message was created."""
    role: str
    """`user` or `assistant`."""
    speaker: str
    """The message's `name`, or else the role."""
    intents: tuple[str, ...]
    """The intents of its messages, from their metadata, the rules or the classifier."""
    keywords: tuple[str, ...]
    """Its most frequent words, leaving out common ones."""
    values: tuple[ExactValue, ...]
    """The ids, dates, amounts and other exact values in it."""
    tools: tuple[str, ...]
    """The names of the tools that it called."""
    messages: tuple[int, ...]
    """The numbers of the messages that it came from."""


class Source:
    """A turn's messages. Fields are computed on first use, so a filter computes only what it needs."""

    def __init__(self, messages: Sequence[Message], rules: Rulebook | None) -> None:
        self._messages, self._rules = messages, rules
        self.time = messages[0].created_at
        self.role = "user" if messages[0].role == "user" else "assistant"
        self.speaker = next((m.name for m in messages if m.name and m.role == self.role), self.role)

    @cached_property
    def intents(self) -> tuple[str, ...]:
        found = (self._rules or _NO_RULES).intents
        return tuple(dict.fromkeys(intent for message in self._messages for intent in found(message)))

    @cached_property
    def tools(self) -> tuple[str, ...]:
        called = [call.name for message in self._messages for call in message.tool_calls]
        answered = [m.name for m in self._messages if m.name and m.role in ("tool", "function")]
        return tuple(dict.fromkeys(called + answered))

    @cached_property
    def texts(self) -> list[str]:
        """What was said, passed to tools and returned by them, without credentials."""
        return [redact(t) for m in self._messages for t in (m.text, *(c.arguments for c in m.tool_calls))]

    @cached_property
    def values(self) -> tuple[ExactValue, ...]:
        found = (ExactValue(v.label, v.text, v.kind) for text in self.texts for v in values_in(text))
        return tuple(dict.fromkeys(found))

    def turn(self) -> Turn:
        return Turn(
            time=self.time,
            role=self.role,
            speaker=self.speaker,
            intents=self.intents,
            keywords=keywords_of("\n".join(map(spoken, self._messages))),
            values=self.values,
            tools=self.tools,
            messages=tuple(message.seq or 0 for message in self._messages),
        )


def spoken(message: Message) -> str:
    """The text of a user or assistant message, with credentials removed. Empty for any other role."""
    return redact(message.text) if message.role in ("user", "assistant") else ""


def newest_first(store: Store, key: SessionKey) -> Iterator[list[Message]]:
    """Yield the messages of each turn, newest turn first. The log is read a page at a time."""
    run: list[Message] = []
    for message in _backwards(store, key):
        if run and not _leads_to(message, run[-1]):
            yield run[::-1]
            run = []
        run.append(message)
    if run:
        yield run[::-1]


def _backwards(store: Store, key: SessionKey) -> Iterator[Message]:
    stop, size = store.head(key).seq, _FIRST_PAGE
    while stop > 0:
        page = store.read(key, max(1, stop - size + 1), stop)
        yield from (entry.message for entry in reversed(page) if entry.message.role not in SYSTEM_ROLES)
        stop, size = stop - size, min(2 * size, _LARGEST_PAGE)


def _leads_to(message: Message, following: Message) -> bool:
    """Whether the two are in one turn, which ends when the assistant has given its answer."""
    if "user" in (message.role, following.role):
        return False
    answers = message.role == following.role == "assistant" and not message.tool_calls
    return not (answers and (message.text or message.media))
