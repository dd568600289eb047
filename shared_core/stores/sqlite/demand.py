"""Telling a file that is opened for each request from one that is opened now and then."""

import time

QUIET = 1.0
"""The seconds without an opening that end a run of them."""
_RUN = 16
_FILES = 256
_runs: dict[str, tuple[int, float]] = {}


def in_demand(path: str) -> bool:
    """Count an opening of `path`, and say whether it continues a long run."""
    now = time.monotonic()
    count, last = _runs.pop(path, (0, now))
    count = count + 1 if now - last < QUIET else 1
    if len(_runs) >= _FILES:
        _runs.clear()
    _runs[path] = count, now
    return count > _RUN


def wait() -> None:
    """Let the time pass that would end a run."""
    time.sleep(QUIET)
