"""Lets blocking code wait for a user's coroutine without keeping its thread.

Where the code needs the coroutine's answer, `Pause` unwinds it. Once the answer has come it runs again from
its start, and finds that answer, and all that it did through `once`, in its `Journal`.
"""

import contextvars
import functools
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import Future
from typing import Any, ParamSpec, TypeVar

from shared_core.errors import already_warned

P = ParamSpec("P")
T = TypeVar("T")

# Past either limit, running again costs more than keeping the thread.
_MOST_RUNS = 100
_MOST_UNUSED = 3
"""Answers that the next run did not ask for, as when a request holds the time."""


class Pause(BaseException):
    """Unwinds a run that needs `awaitable`. It is no `Exception`, so that no fallback catches it."""

    def __init__(self, question: Hashable, awaitable: Awaitable[Any], timeout: float | None) -> None:
        self.question, self.awaitable, self.timeout = question, awaitable, timeout
        self.context = outside()


class Journal:
    """The results that one async call keeps between its runs. Only one run is active at a time."""

    def __init__(self) -> None:
        self.answers: dict[Hashable, Future[Any]] = {}
        self.unused: set[Hashable] = set()
        self.cancelled = False
        self.repeatable = False
        """Whether the run is inside a `repeatable` function."""
        self._runs = 0
        self._warned: dict[str, int] = {}
        self._results: dict[Hashable, Any] = {}
        self._reached: Counter[Hashable] = Counter()
        self._within: Hashable = None

    @property
    def may_pause(self) -> bool:
        return self._runs < _MOST_RUNS and len(self.unused) <= _MOST_UNUSED

    def run(self, body: Callable[[], T]) -> T | Pause:
        """Run `body` from its start. Call this in a context of its own."""
        self._runs += 1
        self._reached.clear()
        current.set(self)
        already_warned.set(lambda text: self._warned.setdefault(text, self._runs) < self._runs)
        try:
            return body()
        except Pause as pause:
            self.unused.add(pause.question)
            return pause.with_traceback(None)

    def once(self, name: Hashable, work: Callable[[], T]) -> T:
        outer = self._within
        self._reached[outer, name] += 1
        place = (outer, name, self._reached[outer, name])
        if place not in self._results:
            self._within = place
            try:
                self._results[place] = work()
            finally:
                self._within = outer
        result: T = self._results[place]
        return result


current: contextvars.ContextVar[Journal | None] = contextvars.ContextVar("ctxwin_journal", default=None)


def outside() -> contextvars.Context:
    """A copy of the current context for running a user's code, in which `Pause` is never raised."""
    context = contextvars.copy_context()
    context.run(current.set, None)
    context.run(already_warned.set, None)
    return context


def once(name: Hashable, work: Callable[[], T]) -> T:
    """Call `work`, but only once for an async call: its later runs get the saved result at this point."""
    journal = current.get()
    return journal.once(name, work) if journal else work()


def repeatable(function: Callable[P, T]) -> Callable[P, T]:
    """Allow `Pause` inside `function`. Up to that point, it and its callers must be safe to run again."""

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        journal = current.get()
        if journal is None or journal.repeatable:
            return function(*args, **kwargs)
        journal.repeatable = True
        try:
            return function(*args, **kwargs)
        finally:
            journal.repeatable = False

    return run
