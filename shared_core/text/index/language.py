"""Tells a text's language from its commonest words."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from shared_core.text.index.stopwords import STOP_WORDS

UNKNOWN = "unknown"

_TURKISH_LETTERS = "ığşİĞŞ"
_SPELLINGS = {
    (spelling + end).encode(): word
    for word in chain.from_iterable(STOP_WORDS.values())
    for spelling in (word, word.capitalize(), word.upper(), f"¿{word}", f"¿{word.capitalize()}")
    for end in ("", ".")
}
_ENGLISH = STOP_WORDS["english"]


def language_of(text: str, chunks: Iterable[bytes]) -> str:
    """The language of `text`, whose chunks are `chunks`: a key of `STOP_WORDS`, or `UNKNOWN`."""
    seen = set(map(_SPELLINGS.get, chunks)) - {None}
    english = len(seen & _ENGLISH)
    if english and english == len(seen) and text.isascii():
        return "english"
    votes = Counter({language: len(seen & words) for language, words in STOP_WORDS.items()})
    turkish = not text.isascii() and any(letter in text for letter in _TURKISH_LETTERS)
    votes["turkish"] += turkish
    language, count = votes.most_common(1)[0]
    # One short word proves nothing: "son", "war" and "die" are English too.
    if count > 1:
        return language
    return "english" if english else "turkish" if turkish else UNKNOWN
