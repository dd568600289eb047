"""Runs a compaction in the background, so that no turn waits for it."""

import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future

from shared_core.engine.log import Log
from shared_core.errors import CtxwinError, warn
from shared_core.records import Compaction
from shared_core.runtime.replay import repeatable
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
    """Run `work` in the background and return its job, or return the session's job that is running."""
    mark = _mark(log)

    @repeatable
    def run() -> Compaction | None:
        try:
            with log.monitor.listening():
                return work()
        except CtxwinError as error:
            warn(f"A compaction in the background failed, and will be tried again: {error}")
            raise

    def remove(ended: Job) -> None:
        with _running.lock:
            if _running.jobs.get(mark) is ended:
                del _running.jobs[mark]

    with _running.lock:
        if job := running(log):
            return job
        job = _running.jobs[mark] = in_background(run)
    job.add_done_callback(remove)
    return job


def running(log: Log) -> Job | None:
    job = _running.jobs.get(_mark(log))
    return job if job and not job.done() else None


def _mark(log: Log) -> Hashable:
    return getattr(log.store, "location", None) or id(log.store), log.key
