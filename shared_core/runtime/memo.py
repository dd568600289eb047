"""A cache for functions of a text that keeps only the text's hash."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
V = TypeVar("V")


def memo(size: int) -> Callable[[Callable[Concatenate[str, P], V]], Callable[Concatenate[str, P], V]]:
    """Cache a pure function's last `size` results, by a hash of its first argument.

    `forget` does not clear this cache, so a result must hold no message text. Callers must not change one.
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
