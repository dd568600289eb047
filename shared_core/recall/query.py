"""A query, as the index's terms."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from datetime import date

from shared_core.text.dates import named_days
from shared_core.text.postings import field_term, term
from shared_core.text.words import index_words

SITTING = field_term("sitting")
ASKS = field_term("asks")
CORRECTS = field_term("corrects")
WHEN = field_term("when")

MOST_WORDS = 96
_EDGE = 2000  # characters read from each end of a long query
_DAYS_AFTER = 7  # People tell of a thing in the days after it.
_ABOUT_TIME = re.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|week|day|date))\b", re.IGNORECASE)
_WORD = re.compile(r"(\w+)(?:['’]s\b)?")
_FRAMING = frozenset(
    index_words(
        "kind type sort mention say tell remind remember recall describe discuss talk earlier likely many"
        " according regarding know thing"
    )
)
_FRAMING_WEIGHT = 0.3


@dataclass(frozen=True)
class Query:
    words: dict[int, float]
    """Each word's term, and how much it counts."""
    exact: frozenset[int]
    """The terms of ids, paths and code names."""
    speakers: dict[int, int] = field(default_factory=dict)
    """For each word's term, the term that it has as a speaker's name."""
    days: dict[int, float] = field(default_factory=dict)
    """The terms of the days that are named, and how much each counts."""
    about_time: bool = False

    @property
    def terms(self) -> list[int]:
        fields = [SITTING, ASKS, CORRECTS, *[WHEN] * self.about_time]
        return [*self.words, *self.speakers.values(), *self.days, *fields]


def parse(text: str, today: Callable[[], date | None]) -> Query:
    text = _ends(text)
    terms = _words(text)
    return replace(
        _of_words(terms),
        speakers={key: field_term("speaker", word) for word, key in terms.items() if not word.isdigit()},
        days=_days(text, today),
        about_time=_ABOUT_TIME.search(text) is not None,
    )


def parse_words(text: str) -> Query:
    """The words alone, for a message that asks for nothing."""
    return _of_words(_words(_ends(text)))


def without_names(text: str, names: Collection[int]) -> str:
    """`text` without the capitalised words whose terms are `names`, unless it has no other words."""

    def kept(found: re.Match[str]) -> str:
        words = index_words(found[1]) if found[1][0].isupper() else []
        return "" if words and all(term(word) in names for word in words) else found[0]

    rest = _WORD.sub(kept, _ends(text)) if names else text
    return rest if index_words(_ends(rest)) else text


def _of_words(terms: dict[str, int]) -> Query:
    weights = {key: _FRAMING_WEIGHT if word in _FRAMING else 1.0 for word, key in terms.items()}
    return Query(weights, frozenset(key for word, key in terms.items() if _is_exact(word)))


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"


def _words(text: str) -> dict[str, int]:
    words = list(dict.fromkeys(index_words(text)))
    if len(words) > MOST_WORDS:
        words = words[: MOST_WORDS // 2] + words[-MOST_WORDS // 2 :]
    return {word: term(word) for word in words}


def _is_exact(word: str) -> bool:
    return len(word) >= 5 and word.isascii() and not word.replace("-", "").isalpha()


def _days(text: str, today: Callable[[], date | None]) -> dict[int, float]:
    weights: dict[int, float] = {}
    for first, last in named_days(text, today):
        end = last.toordinal()
        for day in range(first.toordinal(), min(end + _DAYS_AFTER, date.max.toordinal()) + 1):
            weights[day] = max(weights.get(day, 0.0), 1.0 if day <= end else 0.7)
    return {field_term("day", date.fromordinal(day).isoformat()): weight for day, weight in weights.items()}
