"""Counting text that was likely counted before, as the lines of a summary or of a recalled block were."""

import re
from collections.abc import Callable

from shared_core.runtime.memo import memo

# In OpenAI's encodings no token spans a line break that is followed by a letter, a digit, `#` or `- `.
_SEAM = re.compile(r"\n(?=[A-Za-z0-9#]|- )")


@memo(1024)
def count_once(text: str, count: Callable[[str], int]) -> int:
    return count(text)


def count_by_lines(text: str, count: Callable[[str], int]) -> int:
    *lines, last = _SEAM.split(text)
    return sum([count_once(f"{line}\n", count) for line in lines]) + count_once(last, count)
