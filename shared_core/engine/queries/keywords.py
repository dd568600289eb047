"""Extracts a text's keywords, as whole words rather than stems."""

import re
from collections import Counter

from shared_core.text.index.stopwords import STOP_CHARACTERS, STOP_PAIRS
from shared_core.text.index.words import index_words
from shared_core.text.keywords import folded
from shared_core.text.secrets import CUT

MOST_KEYWORDS = 10
_READ = 20_000  # characters
_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
_HIRAGANA, _KATAKANA = "\u3041-\u3096", "\u30a1-\u30fa\u30fc"
_SOUTH_EAST_ASIAN = "\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # \w leaves them out.
# With no dictionary, a phrase is what stands between function words. In Japanese those are hiragana.
_FUNCTION_WORD = re.compile("|".join([*sorted(STOP_PAIRS), f"[{''.join(STOP_CHARACTERS)}{_HIRAGANA}]"]))
_WORD = re.compile(
    rf"(?P<phrase>[{_HAN}]{{1,8}}|[{_KATAKANA}]{{1,16}}|[{_SOUTH_EAST_ASIAN}]{{1,32}})"
    rf"|(?:[^\W{_HAN}{_KATAKANA}{_SOUTH_EAST_ASIAN}]|[{_MARKS}])+(?:['’][a-z]{{1,2}}\b)?"
)
_CUT_SECRET = re.compile(rf"[!-~]{{1,7}}{CUT}")
_NO_WORD = re.compile(r"[\d_'’]")


def keyword_counts(text: str) -> Counter[str]:
    """How often each word occurs, leaving out common words, numbers and ids."""
    text = _CUT_SECRET.sub(" ", text[:_READ])
    stems = set(index_words(text))  # Only the whole text shows which language's common words to drop.
    text = _FUNCTION_WORD.sub(" ", folded(text))
    found: Counter[str] = Counter()
    for match in _WORD.finditer(text):
        word = match[0].removesuffix("'s").removesuffix("’s")
        readable = 1 < len(word) <= 32 and not _NO_WORD.search(word)
        if readable and (match["phrase"] or not stems.isdisjoint(index_words(word))):
            found[word] += 1
    return found


def keywords_of(text: str) -> tuple[str, ...]:
    """The most frequent keywords of `text`. Ties go to the longer word."""
    counts = keyword_counts(text)
    return tuple(sorted(counts, key=lambda word: (-counts[word], -len(word)))[:MOST_KEYWORDS])
