"""Text as chunks: the runs of bytes between blanks and punctuation. Each is worked out once, then looked up.

Splitting bytes is several times quicker than finding words with a pattern.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Generic, TypeVar

T = TypeVar("T")

_BREAKS = bytes(n for n in range(128) if not chr(n).isalnum() and chr(n) not in "_-./:@\\'")
_BLANKED = bytes.maketrans(_BREAKS, b" " * len(_BREAKS))
# Ids and whole clauses of Chinese or Japanese come again soon or never, so few are kept, and no numbers.
_RARE = re.compile(rb"[0-9\xe3-\xe9]")
_LONGEST, _MOST_RARE = 100, 2048
_MOST_IN_ENGLISH, _MOST_IN_OTHERS = 40_000, 8_000


def chunks_of(text: str) -> list[bytes]:
    """Split `text` into UTF-8 chunks at ASCII blanks and punctuation, keeping ids and paths whole."""
    return text.encode(errors="replace").translate(_BLANKED).split()


class ChunkCache(Generic[T]):
    """A bounded cache of `read(chunk, language)`."""

    def __init__(self, read: Callable[[str, str], tuple[T, ...]]) -> None:
        self._read = read
        self._known: dict[str, _Known[T]] = {}

    def of(self, chunks: Iterable[bytes], language: str) -> Iterator[T]:
        """The results of `read` for all of `chunks`, as one flat series."""
        if language not in self._known:
            self._known[language] = _Known(self._read, language)
        return chain.from_iterable(map(self._known[language].__getitem__, chunks))


class _Known(dict[bytes, tuple[T, ...]]):
    def __init__(self, read: Callable[[str, str], tuple[T, ...]], language: str) -> None:
        self._read, self._language = read, language
        self._read_rare = lru_cache(_MOST_RARE)(read)
        self._most = _MOST_IN_ENGLISH if language == "english" else _MOST_IN_OTHERS

    def __missing__(self, chunk: bytes) -> tuple[T, ...]:
        if len(chunk) > _LONGEST or chunk.isdigit():
            return self._read(chunk.decode(), self._language)
        if _RARE.search(chunk):
            return self._read_rare(chunk.decode(), self._language)
        if len(self) >= self._most:
            self.clear()
        found = self[chunk] = self._read(chunk.decode(), self._language)
        return found
