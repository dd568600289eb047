"""What the scorer sees of a sentence. After a change here, fit again: `python -m benchmarks.cues`."""

import re
from collections.abc import Hashable
from itertools import pairwise

from shared_core.text.cues.word_classes import CLASS_OF

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:'[a-z]+)?|[?!:,]")
_ASCII_WORD = re.compile(r"[\w']+|[?!:,]", re.ASCII)
_MARKS = str.maketrans("’？！：，", "'?!:,")
_MOST = 400
"""How many characters of a sentence are read. Its sort shows well before that."""


def features(sentence: str) -> set[Hashable]:
    """A sentence's length, words and word classes, singly and in pairs.

    In a script without spaces, each character is a word.
    """
    text = sentence if len(sentence) <= _MOST else f"{sentence[:_MOST]} {sentence[-1]}"
    written = _ASCII_WORD.findall(text) if text.isascii() else _WORD.findall(text.translate(_MARKS))
    words = ["^", *map(str.lower, written), "$"]
    classes = ("^", *[CLASS_OF.get(word.lower()) or _shape(word) for word in written], "$")
    return {
        *words,
        *classes,
        *pairwise(words),
        *pairwise(classes),
        classes[:3],
        classes[:4],
        classes[-3:],
        classes[-4:],
        (classes[1], "…", classes[-2]),
        f"LENGTH-{len(written).bit_length()}",
    }


def _shape(word: str) -> str:
    if not word.isalpha():
        return "NUMBER" if word[0].isdigit() else word if len(word) == 1 else "WORD"
    if word[0].isupper():
        return "CAPITAL"
    return _ENDINGS.get(word[-2:]) or ("-S" if word[-1] == "s" else "WORD")


_ENDINGS = {"ed": "-ED", "ng": "-ING", "ly": "-LY", "ss": "WORD"}
