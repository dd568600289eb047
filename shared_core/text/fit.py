"""The search for the largest version of a text that fits."""

from collections.abc import Callable

Count = Callable[[str], int]

CHARACTERS_PER_TOKEN = 16
"""An upper bound for real text. It lets a search be bounded by the budget, however large the input."""


def largest(
    version: Callable[[int], str], most: int, tokens: int, count: Count, least: int = 0
) -> str | None:
    """`version(n)` for about the largest n from `least` to `most` that fits in `tokens`.

    None if `version(least)` does not fit. The result always fits, even if counts do not grow with n.
    """
    best = version(least)
    if count(best) > tokens:
        return None
    while most - least > least // 64:
        middle = (least + most + 1) // 2
        text = version(middle)
        if count(text) <= tokens:
            best, least = text, middle
        else:
            most = middle - 1
    return best
