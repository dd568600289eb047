"""Cached counting for text that recurs between prompts, such as the lines of a summary."""

import re
from collections.abc import Callable

from shared_core.runtime.memo import memo

# In OpenAI's encodings no token spans a line break that is followed by a letter, a digit, `#` or `- `.
_SEAM = re.compile(r"\n(?=[A-Za-z0-9#]|- )")


@memo(1024)
def count_once(text: str, count: Callable[[str], int]) -> int:
    """`count(text)`, cached."""
    return count(text)


def count_by_lines(text: str, count: Callable[[str], int]) -> int:
    """Count `text` line by line, with each line cached. This is exact only for OpenAI's encodings."""
    *lines, last = _SEAM.split(text)
    return sum([count_once(f"{line}\n", count) for line in lines]) + count_once(last, count)
