"""Remembers what was worked out from a text, without the text."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from shared_core.runtime.cache import BoundedCache

P = ParamSpec("P")
V = TypeVar("V")


def memo(size: int) -> Callable[[Callable[Concatenate[str, P], V]], Callable[Concatenate[str, P], V]]:
    """Keeps the last `size` results of a module's pure function, by a hash of its first argument.

    Forgetting does not reach it, so a result must hold no text. Nor may a caller change one.
    """

    def decorate(read: Callable[Concatenate[str, P], V]) -> Callable[Concatenate[str, P], V]:
        known: BoundedCache[Hashable, V] = BoundedCache(size, reset_at_fork=True)

        @wraps(read)
        def remembered(text: str, /, *args: P.args, **kwargs: P.kwargs) -> V:
            # Python hashes a string's bytes, which texts of different lengths can share.
            key = (hash(text), len(text), *args, *kwargs.items())
            if (found := known.get(key)) is None:
                known.put(key, found := read(text, *args, **kwargs))
            return found

        return remembered

    return decorate
