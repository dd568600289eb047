"""The search index's format.

A term is a 47-bit hash, so the index holds no text. A posting is 32 bits: the message's `seq` (24),
how often the term occurs in it (2), and the message's length on a log scale (6). That is all that BM25
needs, so ranking reads no message. Speakers, dates and pauses are indexed as terms of their own.
"""

import hashlib
import math
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache

from shared_core.messages import SYSTEM_ROLES, Message, aware
from shared_core.text.index.marks import corrects, has_question_mark, introduces, tells_time
from shared_core.text.index.words import index_words, searchable_text

MAX_SEQ = 2**24 - 1
PAUSE = timedelta(minutes=30)
"""A longer gap between two messages starts a new sitting."""
_STEPS = 5  # Length codes for each doubling of the length.


def term(word: str) -> int:
    # Numbers and ids rarely come again, and would only push words out of the cache.
    return _cached_hash(word) if word.isalpha() else _hash(word)


def field_term(field: str, value: str = "") -> int:
    """The term for a property of a message. No word can collide with it."""
    # Every word of a query is tried as a speaker, so only the bare fields are worth caching.
    return (_hash if value else _cached_hash)(f"\0{field}:{value}")


def terms_of(message: Message) -> dict[int, int]:
    """Each term of `message`, with the low byte of its posting. Needs no lock and no `seq`."""
    if message.role in SYSTEM_ROLES:
        return {}
    words = index_words(searchable_text(message))
    length = min(63, round(_STEPS * math.log2(len(words) + 1)))
    terms = {term(word): min(count - 1, 3) << 6 | length for word, count in Counter(words).items()}
    if message.name and message.role in ("user", "assistant"):
        terms.update((field_term("speaker", word), length) for word in index_words(message.name))
    if message.created_at:
        terms[field_term("day", message.created_at.date().isoformat())] = length
    if message.role in ("user", "assistant"):
        text = message.text
        if has_question_mark(text[-200:]):
            terms[field_term("asks")] = length
        if corrects(text):
            terms[field_term("corrects")] = length
        if tells_time(text):
            terms[field_term("when")] = length
        if message.role == "user" and introduces(text):
            terms[field_term("introduces")] = length
    return terms


def postings_of(
    messages: Sequence[Message], terms: Sequence[Mapping[int, int]], before: datetime | None
) -> dict[int, "array[int]"]:
    """The postings of numbered `messages`, given the terms of each and the time of the one before."""
    found: dict[int, array[int]] = {}
    for message, codes in zip(messages, terms, strict=True):
        time, base = message.created_at, (message.seq or 0) << 8
        if time and (before is None or abs(aware(time) - aware(before)) > PAUSE):
            codes = {**codes, field_term("sitting"): 0}
        before = time
        for key, code in codes.items():
            if key in found:
                found[key].append(base | code)
            else:
                found[key] = array("I", (base | code,))
    return found


def frequency(code: int) -> int:
    return (code >> 6 & 3) + 1


def length_of(code: int) -> float:
    return math.pow(2, (code & 63) / _STEPS) - 1


def _hash(word: str) -> int:
    return (
        int.from_bytes(hashlib.blake2b(word.encode("utf-8", "replace"), digest_size=6).digest(), "big") >> 1
    )


_cached_hash = lru_cache(maxsize=50_000)(_hash)
