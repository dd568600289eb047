"""Exact counts of text with OpenAI's encodings."""

import re
import threading
from collections.abc import Callable, Iterator

from shared_core.counters.vocabulary import Source, VocabularyUnavailable, ranks, read_vocabulary
from shared_core.errors import warn

_HOST = "https://openaipublic.blob.core.windows.net/encodings"
SOURCES = {
    "cl100k_base": Source(
        f"{_HOST}/cl100k_base.tiktoken", "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
    ),
    "o200k_base": Source(
        f"{_HOST}/o200k_base.tiktoken", "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
    ),
}

# An encoding is its vocabulary and its split pattern. tiktoken gives out the pattern only after it
# has fetched the vocabulary itself.
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SUFFIX = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_PATTERNS = {
    "cl100k_base": (
        _SUFFIX,
        _LEAD + r"+\p{L}++",
        r"\p{N}{1,3}",
        r" ?[^\s\p{L}\p{N}]++[\r\n]*+",
        r"\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    ),
    "o200k_base": (
        f"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}?",
        f"{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}?",
        r"\p{N}{1,3}",
        r" ?[^\s\p{L}\p{N}]+[\r\n/]*",
        # OpenAI's has \s+(?!\S) between these two. Any look-ahead puts the whole pattern on a slower engine,
        # so _at_indents does its work.
        r"\s*[\r\n]+|\s+",
    ),
}

# tiktoken panics on a long run of spaces, and some versions take quadratic time on any long run.
_SLICE = 8192
# No token of either encoding spans these places, so a cut here leaves the count exact.
_SEAM = re.compile(r"(?<=\S) |(?<=[^\W_])[\n\",，。]")
# Unicode's white space, less \r and \n. Python's \s has four characters more.
_BLANKS = r"\t\v\f \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_INDENT = re.compile(rf"[{_BLANKS}](?=[{_BLANKS}][^{_BLANKS}\r\n])")

_lock = threading.Lock()
_loaded: dict[str, Callable[[str], int] | None] = {}


def exact_count(encoding: str) -> Callable[[str], int] | None:
    """A function that counts text; or None, after one warning, if the vocabulary cannot be had."""
    if encoding not in _loaded:
        with _lock:
            if encoding not in _loaded:
                _load(encoding)
    return _loaded[encoding]


def _load(encoding: str) -> None:
    try:
        vocabulary = read_vocabulary(SOURCES[encoding])
    except VocabularyUnavailable as reason:
        _loaded[encoding] = None
        warn(
            f"The {encoding} vocabulary is not in tiktoken's cache and {reason}, so token counts are "
            "estimates. For exact counts, set TIKTOKEN_CACHE_DIR to a folder that holds it."
        )
    else:
        _loaded[encoding] = _counting(encoding, vocabulary)


def _counting(encoding: str, vocabulary: bytes) -> Callable[[str], int]:
    import tiktoken

    encode = tiktoken.Encoding(
        encoding, pat_str="|".join(_PATTERNS[encoding]), mergeable_ranks=ranks(vocabulary), special_tokens={}
    ).encode_ordinary

    cuts_indents = encoding == "o200k_base"

    def count(text: str) -> int:
        if len(text) > _SLICE:
            return sum(map(count, _slices(text)))
        # A space is the only printable blank.
        if cuts_indents and ("  " in text or not text.replace("\n", "").isprintable()):
            return sum(map(len, map(encode, _at_indents(text))))
        return len(encode(text))

    return count


def _at_indents(text: str) -> Iterator[str]:
    """`text` cut before the last of several blanks, which belongs to the word that follows."""
    start = 0
    for match in _INDENT.finditer(text):
        yield text[start : match.end()]
        start = match.end()
    yield text[start:]


def _slices(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _SLICE:
        seam = _SEAM.search(text, start + _SLICE // 2, start + _SLICE)
        end = seam.start() if seam else start + _SLICE
        yield text[start:end]
        start = end
    yield text[start:]
