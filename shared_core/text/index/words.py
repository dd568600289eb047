"""Text to the words that are worth matching.

Every word gets a form that does not depend on the text around it, because a short query gives little
sign of its language. A text that is recognised as another language gets that language's stems as well.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import Stemmer

from shared_core.messages import Message
from shared_core.text.attachments import attached
from shared_core.text.index.affixes import AFFIXES, LOOKS_TURKISH, turkish_stems
from shared_core.text.index.chunks import chunks_of
from shared_core.text.index.language import UNKNOWN, language_of
from shared_core.text.index.stopwords import BASE_FORMS, STOP_CHARACTERS, STOP_PAIRS, STOP_WORDS
from shared_core.text.speech import said

_LONGEST_WORD = 32
_LONGEST_NAME = 200

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
_HANGUL = "\uac00-\ud7a3"
_KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
_SOUTH_EAST_ASIAN = "\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3"
_UNSPACED = re.compile(f"([{_HAN}{_HANGUL}{_KANA}{_SOUTH_EAST_ASIAN}]+)")
_STANDS_ALONE = re.compile(f"[{_HAN}]|^[{_HANGUL}]")

_MARKS = r"\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"[\w{_MARKS}]"  # \w leaves out marks.
_TOKEN = re.compile(rf"{_LETTER}+(?:[-./:@\\]{{1,3}}{_LETTER}+)*")
_ASCII_TOKEN = re.compile(r"\w+(?:[-./:@\\]{1,3}\w+)*", re.ASCII)
_NEGATION = re.compile(r"\b[a-z]{2,6}n['’]t\b", re.IGNORECASE)
_AFTER_NAME = re.compile(r"(?<=\w)['’][^\W\d]+")  # Turkish sets a name's suffixes off: İzmir'de.
_SEPARATOR = re.compile(r"[/:@\\]+")
_JOINER = re.compile(r"[-.]+")
_HUMP = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=\d)")
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | {ord("ø"): "o", ord("ł"): "l", ord("ı"): "i"}
_SCRIPTS = (
    ("\u0370", "\u03ff", "greek"),
    ("\u0400", "\u04ff", "russian"),
    ("\u0590", "\u05ff", "hebrew"),
    ("\u0600", "\u06ff", "arabic"),
    ("\u0900", "\u097f", "hindi"),
)

_STOP_WORDS = {
    **STOP_WORDS,
    **{
        name: {word.translate(rules.spelling) for word in STOP_WORDS[name]} for name, rules in AFFIXES.items()
    },
    UNKNOWN: STOP_WORDS["english"],
}
_stemming = threading.Lock()  # A Snowball stemmer keeps the word in hand as its own state.


def searchable_text(message: Message) -> str:
    """A message's text without reasoning, with its attachments and its tool calls."""
    if not message.tool_calls and isinstance(message.content, str):
        return said(message)
    calls = (f"{call.name}({call.arguments})" for call in message.tool_calls)
    return "\n".join(filter(None, (said(message), *attached(message), *calls)))


def index_words(text: str) -> list[str]:
    """The folded stems of `text`, with repeats and without stop words.

    Ids, paths and code names come whole and in parts; scripts without spaces, as pairs of characters.
    """
    chunks = chunks_of(text)
    language = language_of(text, chunks)
    return [word for chunk in chunks for word in words_of_chunk(chunk.decode(), language)]


def words_of_chunk(chunk: str, language: str) -> tuple[str, ...]:
    """`index_words` for one chunk of a text in `language`."""
    chunk = chunk.strip("-./:@\\'")
    if chunk.isascii() and chunk.isalnum():
        return _forms(chunk, language)
    if "'" in chunk or "’" in chunk:
        chunk = _AFTER_NAME.sub("", chunk) if language == "turkish" else _NEGATION.sub(" ", chunk)
    if chunk.isascii():
        tokens, runs = _ASCII_TOKEN.findall(chunk), []
    else:
        pieces = _UNSPACED.split(unicodedata.normalize("NFKC", chunk))
        tokens, runs = _TOKEN.findall(" ".join(pieces[::2])), pieces[1::2]
    return tuple(chain(*[_forms(token, language) for token in tokens], *map(_pairs, runs)))


def _forms(token: str, language: str) -> tuple[str, ...]:
    if token.isdigit():
        return (token[:_LONGEST_NAME],)
    if token.isalpha() and token[1:].islower():
        return _stems(token, language)
    segments = _SEPARATOR.split(token)
    names = [name for segment in segments for name in _JOINER.split(segment)]
    parts = [part for name in names for part in _parts(name)]
    if parts == [token] and not any(map(str.isdigit, token)):
        return _stems(token, language)
    # The token is kept whole, and so are those of its segments and names that have parts of their own.
    words = [
        _unaccented(whole.casefold())
        for whole in dict.fromkeys([token, *segments, *names])
        if _has_parts(whole)
    ]
    # A camelCase name also gets the stem that it has when it is typed in lower case.
    for part in [token, *parts] if token.isalpha() else parts:
        words += _stems(part, language)
    return tuple(filter(None, dict.fromkeys(words)))


def _parts(name: str) -> Iterable[str]:
    return (name,) if name.isalpha() and name.islower() else filter(None, _HUMP.split(name))


def _has_parts(name: str) -> bool:
    if len(name) > _LONGEST_NAME or not name.strip("_"):
        return False
    return not name.isalpha() or (not name.islower() and _HUMP.search(name) is not None)


def _stems(word: str, language: str) -> tuple[str, ...]:
    if len(word) > _LONGEST_WORD or (not word.isalpha() and any(map(str.isdigit, word))):
        return (word.casefold()[:_LONGEST_NAME],)
    return _word_stems(word.casefold(), language)


@lru_cache(maxsize=20_000)
def _word_stems(word: str, language: str) -> tuple[str, ...]:
    script = (
        None if word.isascii() else next((s for low, high, s in _SCRIPTS if low <= word[0] <= high), None)
    )
    if rules := AFFIXES.get(script or ""):
        word = word.translate(rules.spelling)
    if word in _STOP_WORDS.get(script or language, ()):
        return ()
    if script:
        stems = rules.stems(word) if rules else [_unaccented(_stem(word, script)) or word]
    elif plain := _unaccented(word):
        stems = [_stem(BASE_FORMS.get(plain, plain), "english")]
        if language == "turkish" or (language == UNKNOWN and LOOKS_TURKISH.search(word)):
            # Each in the form that it has as a word of its own.
            stems += [_stem(stem, "english") for stem in turkish_stems(plain)]
        elif language not in ("english", UNKNOWN):
            stems.append(_unaccented(_stem(word, language)))
    else:
        return ()
    return tuple(filter(None, dict.fromkeys(stems)))


def _stem(word: str, language: str) -> str:
    with _stemming:
        stemmer = _stemmer(language)
        return str(stemmer.stemWord(word)) if stemmer else word


@cache
def _stemmer(language: str) -> Any:
    return Stemmer.Stemmer(language, 0) if language in Stemmer.algorithms() else None


def _unaccented(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFD", word).translate(_ACCENTS)


def _pairs(run: str) -> list[str]:
    if len(run) == 1:
        return [] if run in STOP_CHARACTERS else [run]
    pairs = [pair for pair in map(str.__add__, run, run[1:]) if pair not in STOP_PAIRS]
    # A Han character is often a whole word, and so is the syllable before a Korean particle.
    return pairs + [alone for alone in _STANDS_ALONE.findall(run) if alone not in STOP_CHARACTERS]
