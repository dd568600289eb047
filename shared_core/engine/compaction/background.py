"""Runs a compaction on a thread, so that no turn waits for it."""

import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future

from shared_core.engine.log import Log
from shared_core.errors import CtxwinError, warn
from shared_core.records import Compaction
from shared_core.runtime.threads import in_background

Job = Future[Compaction | None]


class _Running:
    """By session, so that a window made for each request does not start the same work again."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.jobs: dict[Hashable, Job] = {}


_running = _Running()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_running.reset)


def start(log: Log, work: Callable[[], Compaction | None]) -> Job:
    """Run `work` on a thread, unless the session has such a job already. Returns the one that runs."""
    mark = _mark(log)

    def run() -> Compaction | None:
        try:
            with log.monitor.listening():
                return work()
        except CtxwinError as error:
            warn(f"A compaction in the background failed, and will be tried again: {error}")
            raise
        finally:
            with _running.lock:
                del _running.jobs[mark]

    with _running.lock:
        if mark not in _running.jobs:
            _running.jobs[mark] = in_background(run)
        return _running.jobs[mark]


def running(log: Log) -> Job | None:
    return _running.jobs.get(_mark(log))


def _mark(log: Log) -> Hashable:
    return getattr(log.store, "location", None) or id(log.store), log.key
