"""Tells from its form whether a sentence is someone speaking, and whether it means anything alone."""

import re

from shared_core.text.cues.word_classes import CLASS_OF, FUNCTION_WORDS

_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\ud7af]{1,2}|\w{2,}|\d")
_ASCII_WORD = re.compile(r"\w\w+|[i\d]", re.ASCII)
_OPENS_CODE_OR_OPTION = re.compile(r'#\w+ *[<"]|//|/\*|"""|[{}]|</?\w+[ >]|\(?[A-Da-d]\) ')
_INSIDE_CODE_OR_QUIZ = ("] = ", ") = ", " += ", " ___", "___ ")
_POINTER = re.compile(
    r"\b(?:it|that|th[eo]se|them|they|above|below|this(?! (?:week|month|year|morning|evening)))\b",
    re.IGNORECASE,
)
_SPEAKERS = frozenset(word for word, name in CLASS_OF.items() if name in ("I", "WE", "MY", "ME", "YOU"))
_OF_OTHERS = frozenset(
    word for word, name in CLASS_OF.items() if name in ("THE", "THEY", "BE", "WAS", "HAVE")
)
_FOR_A_POINTER = 3
"""The extra content words that a sentence with "it" or "that" needs to make sense alone."""


def is_code_or_quiz(text: str) -> bool:
    """Whether `text` is a line of code, a multiple-choice option, or has a blank to fill."""
    if text[-1] in "{}" or (text[-1] == ";" and text[0].islower()) or _OPENS_CODE_OR_OPTION.match(text):
        return True
    return ("=" in text or "_" in text) and any(mark in text for mark in _INSIDE_CODE_OR_QUIZ)


def is_third_person(text: str) -> bool:
    """Whether `text` is English that mentions neither its writer nor its reader."""
    words = _words(text)
    return words.isdisjoint(_SPEAKERS) and not words.isdisjoint(_OF_OTHERS)


def stands_alone(text: str, least: int) -> bool:
    """Whether `text` makes sense alone.

    It needs `least` content words, more if it has a word such as "it", and must not end in a colon.
    """
    if text[-1] in ":：":
        return False
    content = len(_words(text) - FUNCTION_WORDS)
    return content >= least + _FOR_A_POINTER or (content >= least and not _POINTER.search(text))


def _words(text: str) -> set[str]:
    """The lower-case words of `text`. In a script without spaces, two characters count as a word."""
    return set((_ASCII_WORD if text.isascii() else _WORD).findall(text.lower()))
