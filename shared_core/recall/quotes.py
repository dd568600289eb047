"""Reads passages from their messages, with the other passages that they would mislead without."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from shared_core.messages import Message
from shared_core.recall.index import PLACE_SHIFT, START_MASK, Index
from shared_core.recall.reader import Reader
from shared_core.text.index import traits
from shared_core.text.index.marks import has_question_mark
from shared_core.text.index.passages import end_of, source_of, spans
from shared_core.text.index.words import searchable_text
from shared_core.text.speech import speaker
from shared_core.text.tool_names import READ, SEARCH

_SHORT_REPLY = 60
"""A message of at most this many characters is quoted with the question that it answers."""
_LONGEST_QUESTION = 6000
_QUESTION_REACH = 8
"""Messages before a reply in which its question is looked for, since tool calls may lie between."""
_FRAME_REACH = 40
"""How many of a message's first passages are searched for the one that introduces its pasted text."""


class Source(NamedTuple):
    """A message that may be quoted."""

    id: tuple[str, int]
    """The session and the `seq`."""
    message: Message
    text: str
    """Its searchable text."""


class Quote:
    """The text of one passage, with its message, speaker and day.

    It runs from the offset in `key` to `end`.
    """

    __slots__ = ("day", "end", "key", "message", "place", "source", "speaker", "start", "text", "whole")

    def __init__(self, source: Source, key: int, end: int) -> None:
        self.source, self.message, self.whole = source
        self.key, self.place, self.start, self.end = key, key >> PLACE_SHIFT, key & START_MASK, end
        self.text = self.whole[self.start : end]
        self.speaker = speaker(self.message)
        self.day = self.message.created_at.date() if self.message.created_at else None


class Quoter:
    """Turns passage keys into `Quote`s, reading each message from the store only once."""

    def __init__(self, reader: Reader, index: Index, barred: Callable[[Message], bool] | None) -> None:
        self.reader, self.index, self._barred = reader, index, barred
        self._read: dict[int, Source | None] = {}
        self._quotes: dict[int, Quote] = {}
        self._frames: dict[int, int] = {}

    def read(self, places: Iterable[int]) -> None:
        """Fetch the messages at `places` in one batch, ahead of calls to `quote`."""
        new = {place: None for place in places if place not in self._read and place > 0}
        if not new:
            return
        self._read.update(new)
        for place, session, entry in self.reader.fetch(self.index, new):
            message = entry.message
            if not _is_own(message) and not (self._barred and self._barred(message)):
                self._read[place] = Source((session, entry.seq), message, searchable_text(message))

    def quote(self, key: int) -> Quote | None:
        """The passage with this `key`. None if its message is gone, or may not be quoted."""
        if key not in self._quotes:
            place = key >> PLACE_SHIFT
            if place not in self._read:
                self.read([place])
            if (source := self._read.get(place)) is None:
                return None
            self._quotes[key] = Quote(source, key, end_of(source.text, key & START_MASK, source.message))
        quote = self._quotes[key]
        return quote if quote.text.strip() else None

    def context(self, quote: Quote, own_traits: int) -> Iterator[Quote]:
        """The passages needed to understand `quote`, whose bit flags are `own_traits`.

        For pasted text, that is the sentence that introduces it. For a short reply, it is the question.
        """
        if own_traits & traits.FRAMED:
            if quote.place not in self._frames:
                places = list(islice(spans(quote.whole, quote.message), _FRAME_REACH))
                self._frames[quote.place] = places[traits.frame_in([quote.whole[a:b] for a, b in places])][0]
            yield from filter(None, [self.quote(quote.place << PLACE_SHIFT | self._frames[quote.place])])
        if len(quote.whole) <= _SHORT_REPLY:
            yield from self._question(quote)

    def answer(self, question: Quote, own_traits: int) -> Iterator[Quote]:
        """The short reply that follows `question`, if that passage is a question that ends its message."""
        ends = own_traits & traits.ASKS and question.end == len(question.whole)
        if ends and question.place + 1 in self._session(question):
            reply = self.quote(question.place + 1 << PLACE_SHIFT)
            if reply and len(reply.whole) <= _SHORT_REPLY:
                yield reply

    def _question(self, reply: Quote) -> Iterator[Quote]:
        before = self._spoken_before(reply)
        if before is None or len(before.whole) > _LONGEST_QUESTION:
            return
        *_, (start, end) = spans(before.whole, before.message)
        replies = source_of(reply.message) == "assistant" and before.message.role == "user"
        asks = has_question_mark(before.whole[-_SHORT_REPLY:]) or (
            source_of(before.message) == "assistant" and has_question_mark(before.whole[start:])
        )
        if replies or asks:
            yield Quote(Source(before.source, before.message, before.whole), before.key | start, end)

    def _spoken_before(self, reply: Quote) -> Quote | None:
        """The start of the message before `reply`.

        For an assistant's, tool and system messages are skipped.
        """
        reach = _QUESTION_REACH if source_of(reply.message) == "assistant" else 1
        for place in range(reply.place - 1, max(reply.place - reach, self._session(reply).start) - 1, -1):
            before = self.quote(place << PLACE_SHIFT)
            if before and source_of(before.message) != "tool":
                return before
        return None

    def _session(self, quote: Quote) -> range:
        return self.index.spans()[quote.source[0]]


def _is_own(message: Message) -> bool:
    """Whether `message` only calls ctxwin's history tools or answers them.

    Recalling it would quote a quote.
    """
    if message.tool_calls:
        return not message.text and all(call.name in (SEARCH, READ) for call in message.tool_calls)
    return message.role == "tool" and message.text.startswith("<history>\n")
