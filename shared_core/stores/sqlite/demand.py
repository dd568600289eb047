"""Telling a file that is opened for each request from one that is opened now and then."""

import time

from shared_core.runtime.cache import BoundedCache

QUIET = 1.0
"""The seconds without an opening that end a run of them."""
_RUN = 16
_FILES = 256
_runs: BoundedCache[str, tuple[int, float]] = BoundedCache(_FILES, reset_at_fork=True)


def in_demand(path: str) -> bool:
    """Count an opening of `path`, and say whether it continues a long run."""
    now = time.monotonic()
    count, last = _runs.get(path) or (0, now)
    count = count + 1 if now - last < QUIET else 1
    _runs.put(path, (count, now))
    return count > _RUN


def wait() -> None:
    """Let the time pass that would end a run."""
    time.sleep(QUIET)
