"""Text to the words that are worth matching.

Every word gets a form that does not depend on the text around it, because a short query gives little
sign of its language. A text that is recognised as another language gets that language's stems as well.
"""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import Stemmer

from shared_core.messages import Message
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

_LETTER = r"[\w\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff]"  # \w leaves out marks.
_TOKEN = re.compile(rf"{_LETTER}+(?:[-./:@\\]{{1,3}}{_LETTER}+)*")
_ASCII_TOKEN = re.compile(r"\w+(?:[-./:@\\]{1,3}\w+)*", re.ASCII)
_NEGATION = re.compile(r"\b[a-z]{2,6}n['’]t\b", re.IGNORECASE)
_SEPARATOR = re.compile(r"[/:@\\]+")
_JOINER = re.compile(r"[-.]+")
_HUMP = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=\d)")
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | {ord("ø"): "o", ord("ł"): "l", ord("ı"): "i"}
_SCRIPTS = (
    ("\u0370", "\u03ff", "greek"),
    ("\u0400", "\u04ff", "russian"),
    ("\u0600", "\u06ff", "arabic"),
    ("\u0900", "\u097f", "hindi"),
)

_ENGLISH = STOP_WORDS["english"]
_FOREIGN = frozenset().union(*STOP_WORDS.values()) - _ENGLISH
_stemming = threading.Lock()  # A Snowball stemmer keeps the word in hand as its own state.


def searchable_text(message: Message) -> str:
    """A message's text without reasoning, with its tool calls."""
    if not message.tool_calls:
        return said(message)
    calls = (f"{call.name}({call.arguments})" for call in message.tool_calls)
    return "\n".join(filter(None, (said(message), *calls)))


def index_words(text: str) -> list[str]:
    """The folded stems of `text`, with repeats and without stop words.

    Ids, paths and code names come whole and in parts; scripts without spaces, as pairs of characters.
    """
    if "n't" in text or "n’t" in text:
        text = _NEGATION.sub(" ", text)
    if text.isascii():
        return _spaced(_ASCII_TOKEN.findall(text))
    pieces = _UNSPACED.split(unicodedata.normalize("NFKC", text))
    words = _spaced(_TOKEN.findall(" ".join(pieces[::2])))
    for run in pieces[1::2]:
        words += _pairs(run)
    return words


def words_by_passage(passages: Sequence[str]) -> list[list[str]]:
    """`index_words` for each passage of one message."""
    return list(map(index_words, passages))


def _spaced(tokens: list[str]) -> list[str]:
    language = _language(tokens)
    words: list[str] = []
    for token in tokens:
        # Numbers and ids rarely come again, and would only push words out of the cache.
        plain = token.isalpha() and len(token) <= _LONGEST_WORD
        words += _cached_forms(token, language) if plain else _forms(token, language)
    return words


def _language(tokens: list[str]) -> str:
    seen = set(" ".join(tokens).casefold().split())
    if seen.isdisjoint(_FOREIGN):
        return "english"
    votes = Counter({language: len(seen & words) for language, words in STOP_WORDS.items()})
    language, count = votes.most_common(1)[0]
    # One short word proves nothing: "son", "war" and "die" are English too.
    return language if count > 1 else "english"


def _forms(token: str, language: str) -> tuple[str, ...]:
    if token.isdigit():
        return (token[:_LONGEST_NAME],)
    parts = _HUMP.split(token) if token.isalnum() else None
    if parts and len(parts) == 1:
        return _stems(token, language)
    wholes = dict.fromkeys(_wholes(token))
    parts = parts or [part for name in _names(token) for part in _HUMP.split(name) if part]
    stems = chain.from_iterable(_stems(part, language) for part in parts)
    # A name with humps also gets the stem that it has when it is typed in lower case.
    flat = _stems(token, language) if token.isalpha() else ()
    return tuple(filter(None, dict.fromkeys(chain(wholes, flat, stems))))


_cached_forms = lru_cache(maxsize=50_000)(_forms)


def _names(token: str) -> list[str]:
    return [name for segment in _SEPARATOR.split(token) for name in _JOINER.split(segment)]


def _wholes(token: str) -> Iterator[str]:
    """The token, and those of its segments and names that have parts of their own."""
    for whole in (token, *_SEPARATOR.split(token), *_names(token)):
        if len(whole) <= _LONGEST_NAME and whole.strip("_") and (not whole.isalpha() or _HUMP.search(whole)):
            yield _unaccented(whole.casefold())


def _stems(word: str, language: str) -> tuple[str, ...]:
    word = word.casefold()
    if len(word) > _LONGEST_WORD or any(map(str.isdigit, word)):
        return (word[:_LONGEST_NAME],)
    script = (
        None if word.isascii() else next((s for low, high, s in _SCRIPTS if low <= word[0] <= high), None)
    )
    if word in STOP_WORDS.get(script or language, ()):
        return ()
    if script:
        return (_unaccented(_stem(word, script)) or word,)
    plain = _unaccented(word)
    stems = [_stem(BASE_FORMS.get(plain, plain), "english")]
    if language != "english":
        stems.append(_unaccented(_stem(word, language)))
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
