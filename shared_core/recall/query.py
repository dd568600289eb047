"""A query as the index's terms, and what its wording says about what it wants."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from shared_core.recall.index import SITTING
from shared_core.recall.looking_back import looks_back
from shared_core.recall.related_words import related
from shared_core.text.cues import ends
from shared_core.text.dates import named_days
from shared_core.text.index.postings import field_term, term
from shared_core.text.index.words import index_words

PERSONAL, LIKING, _INTRODUCES = field_term("personal"), field_term("liking"), field_term("introduces")

MOST_WORDS = 96
_LONGEST_ABOUT_SELF = 80  # characters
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
"""Words that only ask for more of the current subject, and name nothing to search for."""
_LAST_TIME = re.compile(
    r"\b(?:(?:last|previous) (?:session|conversation|chat)|(?<!the )last time|time we (?:spoke|talked)"
    r"|(?:leave|left) off|letzte[sn]? mal|derni[eè]re fois|[uú]ltima (?:vez|volta)|прошлый раз)\b"
    r"|上一?次|前回|지난번",
    re.IGNORECASE,
)

_ABOUT_REPLIES = re.compile(
    r"\b(?:did you|you(?:['’]ve| have| had)? (?:\w+ )?"
    r"(?:said|told|mentioned|gave|suggested|recommended|wrote|provided|listed)"
    r"|your (?:\w+ )?(?:answer|advice|suggestions?|recommendations?)"
    r"|(?:previous|earlier|last) (?:conversation|chat)|summar(?:y|i[sz]e)|recap)\b"
    r"|你(?:之前|刚才)?(?:说|推荐|建议)",
    re.IGNORECASE,
)
_ABOUT_NAME = re.compile(
    r"\bmy (?:\w+ )?name\b|\bwho am i\b|\bwho i am\b|\bam i called\b|\b(?:know|remember) me\b"
    r"|wie hei(?:ß|ss)e ich|mein name|wer bin ich|m['’]appelle|mon (?:pré)?nom|qui suis-je|me llamo|mi nombre"
    r"|qui[eé]n soy|mi chiamo|mio nome|chi sono io|meu nome|меня зовут|кто я\b"
    r"|我叫|我的名字|我是[谁誰]|[私僕]の名前|私は誰|[내제] 이름|내가 누구",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"\b(?:its|their|his|her|them|they|these|those|(?<!was )(?<!is )it)\b"
    r"|\b(?:that|this)(?: one)?\W*$|[这那]个|它",
    re.IGNORECASE,
)
_GOES_ON = re.compile(
    r"^\W*(?:and|but|also|so|then|(?:what|how) about|und|et|y|e|а|и)\b"
    r"|\b(?:that|this|there|it|s?he|him)\b|呢",
    re.IGNORECASE,
)
_NAME = re.compile(r"[\w,] [A-Z][a-z]")
_DEFINITE = re.compile(r"\b(?:the|my|our) \w", re.IGNORECASE)
_YOU = re.compile(r"(?i:\b(?:your?|hey|hi|hello|thanks)\b)|, [A-Z]\w+[.!?]")
_FOLLOW_UP_WORDS = 3
_LONGEST_FOLLOW_UP = 100  # characters
_FRAGMENT = 12
"""A query of at most this many characters is a fragment. Counting terms would fail in unspaced scripts."""
_RELATED_WEIGHT = 0.4


@dataclass(frozen=True)
class Query:
    """A parsed query: the index terms to look up, and what its wording says about what it wants."""

    text: str
    words: dict[int, float]
    """Each word's term, and how much it counts."""
    speakers: dict[int, int]
    """For each word's term, the term that it has as a speaker's name."""
    days: dict[int, float]
    """The terms of the days that are named, and how much each counts."""
    telling: int
    """How many content words it has, not counting vague ones such as "explain" or "more"."""
    last_time: bool
    """Whether it asks about the previous conversation, as "where did we leave off?" does."""

    @property
    def terms(self) -> list[int]:
        """Every term that must be looked up in the index to rank passages for this query."""
        return [*self.words, *self.speakers.values(), *self.days, SITTING, PERSONAL, LIKING]

    @cached_property
    def looks_back(self) -> bool:
        """Whether its wording asks about something that was said or done before."""
        return self.last_time or _INTRODUCES in self.words or looks_back(self.text)

    @property
    def follows_up(self) -> bool:
        """Whether it is about the last exchange, as "and its price?" and "tell me more" are."""
        if self.looks_back or self.days:
            return False
        if self.telling > 1 and _DEFINITE.search(self.text):
            return False  # "Where did the courier leave it?" names something that may be old.
        return not self.telling or (self.telling <= _FOLLOW_UP_WORDS and self._points_back)

    @property
    def _points_back(self) -> bool:
        # A name gives a pronoun something else to stand for.
        return bool(_POINTS_BACK.search(self.text)) and not _NAME.search(self.text)

    @property
    def may_follow_up(self) -> bool:
        """Whether it may mean the last exchange or something older, as "what about the key?" may."""
        if len(self.text) <= _LONGEST_FOLLOW_UP and self._points_back:
            return True
        if self.looks_back or self.days:
            return False
        if self.telling <= 1 or len(self.text) <= _FRAGMENT:
            return True
        return self.telling <= _FOLLOW_UP_WORDS and any(p.search(self.text) for p in (_GOES_ON, _POINTS_BACK))

    @property
    def addresses_someone(self) -> bool:
        """Whether a name in the query is likely that of the person spoken to, as in "Thanks, Sam!"."""
        return _YOU.search(self.text) is not None

    @property
    def about_time(self) -> bool:
        """Whether it asks when, or for how long."""
        return _ABOUT_TIME.search(self.text) is not None

    @property
    def about_replies(self) -> bool:
        """Whether it asks what the assistant said."""
        return _ABOUT_REPLIES.search(self.text) is not None


def parse(text: str, today: Callable[[], date | None]) -> Query:
    """Parse `text` into a `Query`. `today` is called only if a date in it depends on the current day."""
    text = ends(text)
    rest, last_time = _LAST_TIME.subn(" ", text)
    terms = _words(rest)
    words = _weighted(terms)
    if len(text) <= _LONGEST_ABOUT_SELF:
        words |= dict.fromkeys(sorted(related(words)), _RELATED_WEIGHT)
        words |= {_INTRODUCES: 1.0} if _ABOUT_NAME.search(text) else {}
    return Query(
        text,
        words,
        {key: field_term("speaker", word) for word, key in terms.items() if not word.isdigit()},
        _days(text, today),
        sum(map(_is_telling, terms)),
        last_time > 0,
    )


def weighted_words(text: str) -> dict[int, float]:
    """Map the term of each word of `text` to its weight, with no speakers, days or related words."""
    return _weighted(_words(ends(text)))


def without_names(text: str, names: Collection[int]) -> str:
    """`text` without the capitalised words whose terms are `names`, unless it has no other words."""

    def kept(found: re.Match[str]) -> str:
        words = index_words(found[1]) if found[1][0].isupper() else []
        return "" if words and all(term(word) in names for word in words) else found[0]

    rest = _WORD.sub(kept, ends(text)) if names else text
    return rest if index_words(ends(rest)) else text


def _weighted(terms: dict[str, int]) -> dict[int, float]:
    return {key: _FRAMING_WEIGHT if word in _FRAMING else 1.0 for word, key in terms.items()}


def _words(text: str) -> dict[str, int]:
    words = list(dict.fromkeys(index_words(text)))
    if len(words) > MOST_WORDS:
        words = words[: MOST_WORDS // 2] + words[-MOST_WORDS // 2 :]
    return {word: term(word) for word in words}


def _is_telling(word: str) -> bool:
    return word not in _VAGUE and not (word.isdigit() and len(word) < 3)


def _days(text: str, today: Callable[[], date | None]) -> dict[int, float]:
    weights: dict[int, float] = {}
    for first, last in named_days(text, today):
        end = last.toordinal()
        for day in range(first.toordinal(), min(end + _DAYS_AFTER, date.max.toordinal()) + 1):
            weights[day] = max(weights.get(day, 0.0), 1.0 if day <= end else 0.7)
    return {field_term("day", date.fromordinal(day).isoformat()): weight for day, weight in weights.items()}
