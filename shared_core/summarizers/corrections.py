"""A correction stays in the summary for as long as what it corrects."""

import re
from collections.abc import Iterator, Sequence
from math import inf, nextafter

from shared_core.messages import Message
from shared_core.records import SummaryItem
from shared_core.summarizers.cues import is_question
from shared_core.summarizers.extraction import readable, speaker, tidy, words_of
from shared_core.summarizers.noise import PLEASANTRIES
from shared_core.summarizers.selection import LASTING
from shared_core.text.index.marks import corrects
from shared_core.text.index.stopwords import STOP_PAIRS, STOP_WORDS
from shared_core.text.secrets import redact
from shared_core.text.sentences import sentences

_NEAR = 6
"""Messages. A correction that names no subject is about something said this recently."""
_SHORT = 60
_LEAD_IN = 25
"""Characters. "Sorry, my mistake." leaves the correction to the next sentence."""
_STEM = 5
_MOST = 3
"""Corrections of one sentence: the first, and the latest."""
_RETRACTION = re.compile(
    r"(?:^|[.!,] |please |can )(?:stop \w+ing|(?:forget|ignore|disregard) (?:that|what|my|the|about)"
    r"|never ?mind|no need to|(?:switch|go) back to)|take that back|changed my mind|\bi (?:stopped|quit)\b"
    r"|不再|不用再|不要再|别再|换成|算了|やめて|やっぱり|더 이상|그만"
)
_OF_NO_SUBJECT = """actually correction instead longer anymore wrong sorry typo mistake meant make stop always
    never want need like use really think thing things time one get going photo don didn isn"""
_EMPTY = frozenset(_OF_NO_SUBJECT.split()).union(PLEASANTRIES, STOP_PAIRS, *STOP_WORDS.values(), " ")
_SUBJECTS = [
    frozenset(stems.split())
    for stems in (
        "veget vegan meat pesca fleis viand carne 素食 吃素 吃肉",
        "name spell 我叫 名字 叫我 名前 이름",
        "aller intol anaph 过敏 過敏",
        "engli frenc spani germa chine japan itali langu 中文 英文 英语",
        "metri imper units",
    )
]


def with_corrections(items: list[SummaryItem], messages: Sequence[Message]) -> list[SummaryItem]:
    """`items`, and what in `messages` takes one back, scored the least step above it.

    That step is the tie between the two: selection never takes a sentence after refusing the one above.
    """
    for message in messages:
        for text in _corrections(message):
            if target := _corrected(text, message, items):
                items = _tied(items, target, text, message)
    return items


def with_restatements(items: list[SummaryItem], messages: Sequence[Message]) -> list[SummaryItem]:
    """As `with_corrections`, for "Use imperial." after "Use metric.", which has no word of correction."""
    short = [m for m in messages if m.role == "user" and len(m.text) <= _SHORT]
    lasting = [item for item in items if item.score >= LASTING and item.kind == "sentence"] if short else []
    for target in lasting:
        start = target.text.partition(" ")[0].lower() + " "
        for message in short if start not in ("i ", "the ", "please ") else ():
            text = message.text.lower()
            if not text.startswith(start) or (message.seq or 0) <= target.last or is_question(text):
                continue
            own, other = _stems(text), _stems(target.text)
            if own != other and any(own & subject and other & subject for subject in _SUBJECTS):
                items = _tied(items, target, tidy(redact(message.text)), message)
    return items


def _corrections(message: Message) -> Iterator[str]:
    if not _takes_back(message.text):
        return
    said = sentences(redact(readable(message)))
    for n, text in enumerate(said):
        if _takes_back(text) and not (is_question(text.lower()) and message.role != "user"):
            yield tidy(" ".join(said[n : n + 1 + (len(text) <= _LEAD_IN)]))


def _takes_back(text: str) -> bool:
    return corrects(text) or _RETRACTION.search(text.lower()) is not None


def _stems(text: str) -> set[str]:
    words = words_of(text.lower()) - _EMPTY
    return {word[:_STEM] for word in words if len(word) > 2 or not word.isascii()}


def _corrected(text: str, message: Message, items: Sequence[SummaryItem]) -> SummaryItem | None:
    """The sentence that shares the most with `text`, or else the best of those just before it."""
    seq, who, stems = message.seq or 0, speaker(message), _stems(text)
    stems = stems.union(*[subject for subject in _SUBJECTS if subject & stems])
    earlier = [
        item
        for item in items
        if item.kind == "sentence" and item.last <= seq and item.text not in text
        if item.label == who or (message.role == "user" and item.score < LASTING)
    ]
    # Substrings are a cheap first sieve.
    likely = [item for item in earlier if any(map(item.text.lower().__contains__, stems))]
    shared = [(n, item) for item in likely if (n := len(stems & _stems(item.text)))]
    # A long remark shares a word with something by chance.
    shared = [(n, item) for n, item in shared if n > 1 or len(text) <= 2 * _SHORT]
    if shared:
        return max(shared, key=lambda pair: (pair[1].score >= LASTING, pair[0], pair[1].last))[1]
    if len(text) > _SHORT or is_question(text.lower()):
        return None
    near = [item for item in earlier if item.label == who and seq - item.last <= _NEAR]
    return max(near, key=lambda item: item.score, default=None)


def _tied(items: list[SummaryItem], target: SummaryItem, text: str, message: Message) -> list[SummaryItem]:
    seq, below = message.seq or 0, nextafter(target.score, -inf)
    is_correction = any(item.score == below for item in items)
    score = target.score if is_correction else nextafter(target.score, inf)
    same = [item for item in items if item.kind == "sentence" and item.last == seq and item.text in text]
    if any(item.score > score + 0.01 and item.text == text for item in same):
        return items  # A cue of its own ranks it higher.
    others = sorted((i for i in items if i.score == score and i not in same), key=lambda item: item.last)
    gone = {id(item) for item in (*same, *others[1 : len(others) + 2 - _MOST])}
    correction = SummaryItem(text, "sentence", seq, seq, speaker(message), score)
    return [*(item for item in items if id(item) not in gone), correction]
