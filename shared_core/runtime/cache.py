"""A thread-safe cache of limited size."""

import math
import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class BoundedCache(Generic[K, V]):
    """Holds at most `size` entries, whose weights add up to at most `weight`.

    The entry that was put longest ago goes first. The newest always stays, however heavy it is.
    `reset_at_fork` is for a cache that lives as long as the process: a forked child starts with it empty.
    """

    def __init__(
        self, size: float = math.inf, *, weight: float = math.inf, reset_at_fork: bool = False
    ) -> None:
        self._size, self._most_weight = size, weight
        self._reset()
        if reset_at_fork and hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._weight = 0

    def __contains__(self, key: K) -> bool:
        with self._lock:
            return key in self._entries

    def get(self, key: K) -> V | None:
        """The value for `key`, or None. Reading does not delay its eviction."""
        with self._lock:
            found = self._entries.get(key)
        return found[0] if found else None

    def put(self, key: K, value: V, weight: int = 0) -> None:
        with self._lock:
            self._weight += weight - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = (value, weight)
            while len(self._entries) > self._size or (
                self._weight > self._most_weight and len(self._entries) > 1
            ):
                self._weight -= self._entries.popitem(last=False)[1][1]

    def use(self, key: K, make: Callable[[], V]) -> V:
        """The value for `key`, marked as newest. If it is missing, `make` creates it, under the lock."""
        with self._lock:
            value, weight = self._entries.get(key) or (make(), 0)
            self.put(key, value, weight)
        return value

    def pop(self, key: K) -> V | None:
        with self._lock:
            value, weight = self._entries.pop(key, (None, 0))
            self._weight -= weight
        return value

    def newest_first(self) -> list[K]:
        with self._lock:
            return list(reversed(self._entries))
