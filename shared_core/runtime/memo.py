"""Remembers what was worked out from a text, without the text."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
V = TypeVar("V")


def memo(size: int) -> Callable[[Callable[Concatenate[str, P], V]], Callable[Concatenate[str, P], V]]:
    """Keeps the `size` last used results of a module's pure function, by a hash of its first argument.

    Forgetting does not reach it, so a result must hold no text. Nor may a caller change one.
    """

    def decorate(read: Callable[Concatenate[str, P], V]) -> Callable[Concatenate[str, P], V]:
        @lru_cache(size)
        def slot(*_key: Hashable) -> list[V]:
            return []

        @wraps(read)
        def remembered(text: str, /, *args: P.args, **kwargs: P.kwargs) -> V:
            # Python hashes a string's bytes, which texts of different lengths can share.
            found = slot(hash(text), len(text), *args, *kwargs.items())
            if not found:
                found.append(read(text, *args, **kwargs))
            return found[0]

        return remembered

    return decorate
