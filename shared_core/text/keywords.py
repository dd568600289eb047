"""Finding a user's keywords in text."""

import re
import unicodedata
from collections.abc import Iterable

_LATIN = "a-z0-9À-ɏ"
_ENDINGS = "(?:s|es|d|ed|ing|ment|ments|able)?"


def folded(text: str) -> str:
    """Normalise `text` for comparison, removing differences of case, character width and spacing."""
    return " ".join((text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold().split())


class Keywords:
    """Matches a list of keywords in text, ignoring case.

    A keyword in Latin letters matches as a whole word, with or without a common English ending. Any other
    matches anywhere.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._patterns = {word: re.compile(_pattern(folded(word))) for word in words}
        self._any = re.compile("|".join(pattern.pattern for pattern in self._patterns.values()) or "(?!)")

    def occur_in(self, text: str) -> bool:
        """Whether any of the keywords is in `text`."""
        return self._any.search(folded(text)) is not None

    def found_in(self, text: str) -> list[str]:
        """The keywords that are in `text`."""
        text = folded(text)
        return [word for word, pattern in self._patterns.items() if pattern.search(text)]


def _pattern(word: str) -> str:
    start = f"(?<![{_LATIN}])" if re.match(f"[{_LATIN}]", word) else ""
    end = f"{_ENDINGS}(?![{_LATIN}])" if re.match(f"[{_LATIN}]", word[-1]) else ""
    return f"(?:{start}{re.escape(word)}{end})"
