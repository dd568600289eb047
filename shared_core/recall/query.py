"""A query, as the index's terms."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from datetime import date

from shared_core.text.cues import ends
from shared_core.text.dates import named_days
from shared_core.text.index.postings import field_term, term
from shared_core.text.index.words import index_words

SITTING = field_term("sitting")
ASKS = field_term("asks")
CORRECTS = field_term("corrects")
WHEN = field_term("when")

MOST_WORDS = 96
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
_VAGUE = _FRAMING | frozenset(
    index_words(
        "continue elaborate explain expand summarize summarise recap repeat rephrase another example detail"
        " conversation chat far give show help try one next mean think right bit little mehr weiter erzähl"
        " encore continúa подробнее дальше 继续 繼續 详细 告诉我 更多 もっと 詳しく 教えて 続けて 계속 자세히"
    )
)
"""These ask for more of whatever is being talked of, and name nothing in the past."""
_LAST_TIME = re.compile(
    r"\b(?:(?:last|previous) (?:session|conversation|chat)|(?<!the )last time|time we (?:spoke|talked)"
    r"|(?:leave|left) off|letzte[sn]? mal|derni[eè]re fois|[uú]ltima (?:vez|volta)|прошлый раз)\b"
    r"|上一?次|前回|지난번",
    re.IGNORECASE,
)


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
    telling: frozenset[int] = frozenset()
    """The terms of the words that say what it is about."""
    last_time: bool = False
    """Whether it asks about the sitting before this one."""

    @property
    def terms(self) -> list[int]:
        fields = [SITTING, ASKS, CORRECTS, *[WHEN] * self.about_time]
        return [*self.words, *self.speakers.values(), *self.days, *fields]


def parse(text: str, today: Callable[[], date | None]) -> Query:
    text = ends(text)
    rest, last_time = _LAST_TIME.subn(" ", text)
    terms = _words(rest)
    return replace(
        _of_words(terms),
        speakers={key: field_term("speaker", word) for word, key in terms.items() if not word.isdigit()},
        days=_days(text, today),
        about_time=_ABOUT_TIME.search(text) is not None,
        telling=frozenset(key for word, key in terms.items() if _is_telling(word)),
        last_time=last_time > 0,
    )


def parse_words(text: str) -> Query:
    """The words alone, for a message that asks for nothing."""
    return _of_words(_words(ends(text)))


def without_names(text: str, names: Collection[int]) -> str:
    """`text` without the capitalised words whose terms are `names`, unless it has no other words."""

    def kept(found: re.Match[str]) -> str:
        words = index_words(found[1]) if found[1][0].isupper() else []
        return "" if words and all(term(word) in names for word in words) else found[0]

    rest = _WORD.sub(kept, ends(text)) if names else text
    return rest if index_words(ends(rest)) else text


def _of_words(terms: dict[str, int]) -> Query:
    weights = {key: _FRAMING_WEIGHT if word in _FRAMING else 1.0 for word, key in terms.items()}
    return Query(weights, frozenset(key for word, key in terms.items() if _is_exact(word)))


def _words(text: str) -> dict[str, int]:
    words = list(dict.fromkeys(index_words(text)))
    if len(words) > MOST_WORDS:
        words = words[: MOST_WORDS // 2] + words[-MOST_WORDS // 2 :]
    return {word: term(word) for word in words}


def _is_telling(word: str) -> bool:
    return word not in _VAGUE and not (word.isdigit() and len(word) < 3)


def _is_exact(word: str) -> bool:
    return len(word) >= 5 and word.isascii() and not word.replace("-", "").isalpha()


def _days(text: str, today: Callable[[], date | None]) -> dict[int, float]:
    weights: dict[int, float] = {}
    for first, last in named_days(text, today):
        end = last.toordinal()
        for day in range(first.toordinal(), min(end + _DAYS_AFTER, date.max.toordinal()) + 1):
            weights[day] = max(weights.get(day, 0.0), 1.0 if day <= end else 0.7)
    return {field_term("day", date.fromordinal(day).isoformat()): weight for day, weight in weights.items()}
