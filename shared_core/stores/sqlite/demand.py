"""Detects a file that is opened again for each request, so that its connection can be kept open."""

import time

from shared_core.runtime.cache import BoundedCache

QUIET = 1.0
"""A burst of openings ends after this many seconds without one."""
_RUN = 16
_FILES = 256
_runs: BoundedCache[str, tuple[int, float]] = BoundedCache(_FILES, reset_at_fork=True)


def in_demand(path: str) -> bool:
    """Count an opening of `path`, and return whether it is part of a long burst."""
    now = time.monotonic()
    count, last = _runs.get(path) or (0, now)
    count = count + 1 if now - last < QUIET else 1
    _runs.put(path, (count, now))
    return count > _RUN


def wait() -> None:
    """Sleep for as long as it takes a burst to end."""
    time.sleep(QUIET)
