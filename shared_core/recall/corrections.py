"""The later messages that must come with a fact, because they change it."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable
from itertools import islice

from shared_core.messages import Message
from shared_core.recall.choice import is_rare
from shared_core.recall.index import Index, code_at
from shared_core.recall.query import CORRECTS, MOST_WORDS, SITTING
from shared_core.recall.reader import Reader
from shared_core.recall.subjects import Subject, subjects_of, tells, terms_for
from shared_core.text.index.marks import has_question_mark
from shared_core.text.index.postings import term
from shared_core.text.index.words import index_words, searchable_text

_MOST = 2  # for one fact
_REPLY_REACH = 2  # messages
_FACT_LENGTH = 600  # characters of a match in which to look for what a correction might name
_READ_A_WORD = 12  # of the newest messages that have it
_VALUE = re.compile(
    r"(?P<day>\b(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:周|星期)[一二三四五六日天]|.曜日|.요일)"
    r"|(?P<month>\b(?:january|february|march|april|june|july|august|(?:septem|octo|novem|decem)ber)\b)"
    r"|(?P<number>\d+)"
)


def with_corrections(reader: Reader, index: Index, places: list[int], before: int) -> list[int]:
    """`places`, each behind its corrections: if only one of them fits, it must be the newer."""
    marked = index.postings(CORRECTS)
    facts, terms = {}, {}
    for place, _, entry in reader.fetch(index, places):
        message = entry.message
        text = searchable_text(message)[:_FACT_LENGTH]
        own = message.role == "user"
        subjects, values = (subjects_of(text), _values(text)) if own else ([], {})
        if subjects or values or (marked and (marked[-1] >> 8 > place or len(index.spans()) > 1)):
            facts[place] = message, subjects, values
            terms[place] = [term(word) for word in islice(dict.fromkeys(index_words(text)), MOST_WORDS)]
    if not facts:
        return places
    of_subjects = [terms_for(subject) for _, subjects, _ in facts.values() for subject in subjects]
    wider = reader.index({CORRECTS, SITTING}.union(*terms.values(), *of_subjects), before)
    if wider.size != index.size:  # Another session grew meanwhile, and the places have moved.
        return places
    found = []
    for place in places:
        if place in facts:
            message, subjects, values = facts[place]
            related = _sharing(wider, place, terms[place])
            later = _marked(wider, place, related | _elsewhere(wider, place, terms[place]))
            later.update(p for p in statements(reader, wider, subjects, message) if p > place)
            if values:
                later.update(_revalued(reader, wider, related, message, values))
            found += sorted(later, reverse=True)[:_MOST]
        found.append(place)
    return found


def statements(
    reader: Reader, index: Index, subjects: Iterable[Subject], like: Message | None = None
) -> list[int]:
    """For each subject, the last places where the user, or the writer of `like`, told it."""
    found: list[int] = []
    for subject in subjects:
        places = {p >> 8 for key in terms_for(subject) for p in index.postings(key)[-_READ_A_WORD:]}
        told = (
            place
            for place, _, entry in reader.fetch(index, sorted(places, reverse=True))
            if _is_from(entry.message, like) and tells(subject, entry.message.text)
        )
        found += islice(told, _MOST)
    return found


def _sharing(index: Index, place: int, terms: Collection[int]) -> set[int]:
    """The later places that have one of the rare `terms`."""
    rare = [index.postings(key) for key in terms if is_rare(index, key)]
    return {p >> 8 for postings in rare for p in postings[bisect_left(postings, place + 1 << 8) :]}


def _elsewhere(index: Index, place: int, terms: Collection[int]) -> set[int]:
    """Likewise, the places in the sessions before: sessions overlap, so those may be later too."""
    start = index.spans()[index.source(place)[0]].start
    return {earlier for earlier in _sharing(index, 0, terms) if earlier < start} if start > 1 else set()


def _marked(index: Index, place: int, related: set[int]) -> set[int]:
    """Those that are worded as corrections, of `related` and of the replies to `place`."""
    sitting, marked = index.sitting(place), index.postings(CORRECTS)
    replies = {near for near in range(place + 1, place + _REPLY_REACH + 1) if near in sitting}
    return {near for near in replies | related if code_at(marked, near) is not None}


def _revalued(
    reader: Reader, index: Index, related: set[int], fact: Message, values: dict[str | None, set[str]]
) -> Iterable[int]:
    """Those of `related` in which the same writer states another day, month or number."""
    for place, _, entry in reader.fetch(index, sorted(related)[-_READ_A_WORD:]):
        text = entry.message.text[:_FACT_LENGTH]
        states = _is_from(entry.message, fact) and not has_question_mark(text)
        if states and any(new - values.get(kind, new) for kind, new in _values(text).items()):
            yield place


def _values(text: str) -> dict[str | None, set[str]]:
    values: dict[str | None, set[str]] = {}
    for found in _VALUE.finditer(text.lower()):
        values.setdefault(found.lastgroup, set()).add(found[0])
    return values


def _is_from(message: Message, like: Message | None) -> bool:
    return message.role == "user" and (like is None or message.name == like.name)
