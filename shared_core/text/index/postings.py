"""The search index's format.

A term is a 47-bit hash, so the index holds no text. A posting is 64 bits. From the top: the message's `seq`
(24), where the passage starts in it (24), the passage's traits (9), its length on a log scale (5), and how
often the term occurs in it (2). Speakers, days, pauses and lists of passages are terms of their own.
"""

import hashlib
import math
from array import array
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import chain

from shared_core.messages import SYSTEM_ROLES, Message, aware
from shared_core.text.index.chunks import ChunkCache, chunks_of
from shared_core.text.index.language import language_of
from shared_core.text.index.marks import has_question_mark, introduces
from shared_core.text.index.passages import source_of, spans
from shared_core.text.index.traits import ASKS, LIKING, MACHINE, PERSONAL_SHIFT, traits_of
from shared_core.text.index.words import index_words, searchable_text, words_of_chunk

MAX_SEQ = 2**24 - 1
PAUSE = timedelta(minutes=30)
"""A longer gap between two messages starts a new sitting: a run of messages that recall treats as one talk.
"""
SEQ_SHIFT, START_SHIFT, TRAITS_SHIFT, LENGTH_SHIFT = 40, 16, 7, 2
LENGTH_STEPS = 3
"""Length codes for each doubling of a passage's bytes."""
LISTED_TOGETHER = 64
"""How many consecutive messages share one `passages` term, which lists their passages."""
MOST_LISTED = 16
"""The most passages listed for a person's message. For any other message, only the first is listed."""

_MOST_REPEATS = 3
_NO_POSTINGS = array("Q")
_PERSONAL = 2 << PERSONAL_SHIFT

Terms = dict[int, list[int]]
"""Each term of a message, with its postings less the `seq`."""


def term(word: str) -> int:
    """The index term for `word`: its 47-bit hash."""
    # Numbers and ids rarely come again, and would only push words out of the cache.
    return _cached_hash(word) if word.isalpha() else _hash(word)


def field_term(field: str, value: str = "") -> int:
    """The term for a property of a message. No word can collide with it."""
    # Every word of a query is tried as a speaker, so only the bare fields are worth caching.
    return (_hash if value else _cached_hash)(f"\0{field}:{value}")


def terms_of(message: Message) -> Terms:
    """Map each term of `message` to its postings, in rising order and without the `seq`.

    It can therefore run before the message is numbered, outside the store's lock.
    """
    text = "" if message.role in SYSTEM_ROLES else searchable_text(message)
    if not (places := list(spans(text, message))):
        return {}
    passages, person = [text[start:end] for start, end in places], source_of(message) == "person"
    traits = traits_of(passages) if person else [MACHINE] * len(places)
    asks = ASKS * (message.role in ("user", "assistant") and has_question_mark(text[-200:]))
    codes = [
        start << START_SHIFT | (own | asks) << TRAITS_SHIFT | _length_code(passage) << LENGTH_SHIFT
        for (start, _), passage, own in zip(places, passages, traits, strict=True)
    ]
    terms = _word_terms(text, passages, codes)
    fields = {
        field_term("passages"): codes[: MOST_LISTED if person else 1],
        field_term("personal"): [c for c, own in zip(codes, traits, strict=True) if own & _PERSONAL],
        field_term("liking"): [c for c, own in zip(codes, traits, strict=True) if own & LIKING],
    }
    if message.name and message.role in ("user", "assistant"):
        fields.update((field_term("speaker", word), codes[:1]) for word in index_words(message.name))
    if message.created_at:
        fields[field_term("day", message.created_at.date().isoformat())] = codes[:1]
    if message.role == "user" and introduces(text):
        fields[field_term("introduces")] = codes[:1]
    terms.update((key, found) for key, found in fields.items() if found)
    return terms


def terms_in(text: str) -> set[int]:
    """The terms of the words of `text`."""
    chunks = chunks_of(text)
    return set(_TERMS.of(chunks, language_of(text, chunks)))


def _word_terms(text: str, passages: Sequence[str], codes: Sequence[int]) -> Terms:
    chunks = list(map(chunks_of, passages))
    language = language_of(text, chain.from_iterable(chunks))
    terms: Terms = {}
    for code, own in zip(codes, chunks, strict=True):
        for key in _TERMS.of(own, language):
            if key not in terms:
                terms[key] = [code]
            elif (found := terms[key])[-1] < code:
                found.append(code)
            elif found[-1] < code + _MOST_REPEATS:
                found[-1] += 1
    return terms


def postings_of(
    messages: Sequence[Message], terms: Sequence[Terms], before: datetime | None
) -> dict[int, "array[int]"]:
    """The postings of numbered `messages`, given the terms of each and the time of the one before."""
    found: dict[int, array[int]] = {}
    add_postings(found, messages, terms, before)
    return found


def add_postings(
    found: dict[int, "array[int]"],
    messages: Sequence[Message],
    terms: Sequence[Terms],
    before: datetime | None,
) -> None:
    """Add the postings of `messages` to `found`. The other arguments are those of `postings_of`."""
    listed = field_term("passages")
    for message, own in zip(messages, terms, strict=True):
        time, seq = message.created_at, message.seq or 0
        if time and (before is None or abs(aware(time) - aware(before)) > PAUSE):
            own = {**own, field_term("sitting"): [0]}
        before, base = time, seq << SEQ_SHIFT
        for key, codes in own.items():
            if key == listed:
                key = passages_term(seq)
            if (postings := found.get(key)) is None:
                postings = found[key] = _NO_POSTINGS[:]  # A copy is quicker than the constructor.
            for code in codes:
                postings.append(base | code)


def passages_term(seq: int) -> int:
    """The term that lists the passages of message `seq` and of those near it."""
    return _cached_hash(f"\0passages:{seq // LISTED_TOGETHER}")


def _length_code(passage: str) -> int:
    return min(31, round(LENGTH_STEPS * math.log2(len(passage.encode(errors="replace")) + 1)))


def _hash(word: str) -> int:
    return (
        int.from_bytes(hashlib.blake2b(word.encode("utf-8", "replace"), digest_size=6).digest(), "big") >> 1
    )


_cached_hash = lru_cache(maxsize=20_000)(_hash)
_TERMS = ChunkCache(lambda chunk, language: tuple(map(term, words_of_chunk(chunk, language))))
