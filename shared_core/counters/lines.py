"""Counting a text most of whose lines were counted before, as a summary's are at each compaction."""

import re
from collections.abc import Callable

# In OpenAI's encodings no token spans a line break that is followed by a letter or a digit.
_SEAM = re.compile(r"\n(?=[A-Za-z0-9])")
_REMEMBERED = 512


class LineCounts:
    """It remembers hashes, never text."""

    def __init__(self, count: Callable[[str], int]) -> None:
        self._count = count
        self._known: dict[int, int] = {}

    def __call__(self, text: str) -> int:
        *lines, last = _SEAM.split(text)
        known, tokens = self._known, self._count(last)
        if len(known) > _REMEMBERED:
            known = self._known = {}
        for line in lines:
            tokens += known.get(hash(line)) or known.setdefault(hash(line), self._count(line + "\n"))
        return tokens
