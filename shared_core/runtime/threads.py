"""Runs blocking code for async callers, and users' coroutines for blocking code.

An async method runs its sync twin on a worker thread. A user's coroutine that the body needs runs on the
caller's loop, where its clients live, and the thread is given back meanwhile: see `replay`. For a sync caller
the coroutine runs on one loop of our own.
"""

import asyncio
import contextvars
import functools
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterator
from concurrent import futures
from typing import Any, Concatenate, ParamSpec, TypeVar

from shared_core.runtime import replay
from shared_core.runtime.replay import Journal, Pause, outside

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")

# Workers mostly wait for a database or a sync model, so the loop's own small pool would starve the host.
_WORKERS = 256
_caller: contextvars.ContextVar[asyncio.AbstractEventLoop | None] = contextvars.ContextVar(
    "ctxwin_caller", default=None
)


class _Shared:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pool = futures.ThreadPoolExecutor(_WORKERS, "ctxwin")
        self.loop: asyncio.AbstractEventLoop | None = None


_shared = _Shared()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=functools.partial(_Shared.__init__, _shared))


class _Call(Journal):
    """A call of blocking code, with the async callbacks that it has started."""

    def __init__(self) -> None:
        super().__init__()
        self.callbacks: list[futures.Future[None]] = []


async def off_loop(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Await a blocking call without blocking the event loop."""
    context = contextvars.copy_context()
    context.run(_caller.set, asyncio.get_running_loop())

    def body() -> T:
        given, named = replay.once(
            "arguments", lambda: (list(map(_lasting, args)), {k: _lasting(v) for k, v in kwargs.items()})
        )
        return function(*given, **named)

    return await _driven(body, context, _shared.pool.submit)


def twin(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """Make the async version of a blocking method. It runs the method on a worker thread."""

    @functools.wraps(method, assigned=("__module__", "__doc__", "__annotations__"))
    async def run(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        result: T = await off_loop(getattr(self, method.__name__), *args, **kwargs)
        return result

    run.__name__ = run.__qualname__ = f"a{method.__name__}"
    return run


def in_async_call() -> bool:
    """Whether this thread works for a caller that awaits it."""
    return _callers_loop() is not None


def in_background(function: Callable[[], T]) -> "futures.Future[T]":
    """Start `function` on daemon threads, and return its future. It keeps running if its caller ends."""
    context = contextvars.Context()
    context.run(_caller.set, _caller.get())
    return context.run(asyncio.run_coroutine_threadsafe, _driven(function, context, _on_daemon), _own_loop())


def call(function: Callable[..., Any], *args: Any, timeout: float | None = None) -> Any:
    """The result of a sync or async `function`, for which this thread waits.

    Raises `TimeoutError` after `timeout` seconds.
    """
    result = _begun(function, args, timeout)
    return _wait(_on_loop(result), timeout) if inspect.isawaitable(result) else result


def ask(question: Hashable, function: Callable[..., Any], *args: Any, timeout: float | None = None) -> Any:
    """Like `call`, but in `repeatable` code it frees the thread while a coroutine runs.

    `question` identifies the call, so that later runs reuse its answer.
    """
    journal = replay.current.get()
    if journal is None or not journal.repeatable:
        return call(function, *args, timeout=timeout)
    if question not in journal.answers and not journal.cancelled:
        answer: futures.Future[Any] = futures.Future()
        try:
            result = _begun(function, args, timeout)
            if inspect.isawaitable(result):
                if journal.may_pause:
                    raise Pause(question, result, timeout)
                result = _wait(_on_loop(result), timeout)
            answer.set_result(_lasting(result))
        except Exception as error:
            answer.set_exception(error)
        journal.answers[question] = answer
    if journal.cancelled:
        raise asyncio.CancelledError
    journal.unused.discard(question)
    return journal.answers[question].result()


def notify(callback: Awaitable[None]) -> None:
    """Run the coroutine `callback` after earlier ones. For an async caller, this thread does not wait."""
    journal = replay.current.get()
    if not isinstance(journal, _Call):
        _on_loop(callback).result()
        return
    earlier = journal.callbacks[-1:]

    async def in_turn() -> None:
        await _all_done(earlier)
        await callback

    journal.callbacks.append(_on_loop(in_turn()))


async def is_done(future: "futures.Future[Any]", timeout: float | None = None) -> bool:
    """Wait for `future`, and return False on a time-out. The future itself is never cancelled."""
    if not future.done():
        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        future.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(ended.set))
        try:
            await asyncio.wait_for(ended.wait(), timeout)
        except asyncio.TimeoutError:
            return False
    return True


async def _all_done(waiting: "list[futures.Future[None]]") -> None:
    for future in waiting:
        await is_done(future)


async def _driven(
    body: Callable[[], T],
    context: contextvars.Context,
    start: "Callable[[Callable[[], T | Pause]], futures.Future[T | Pause]]",
) -> T:
    """Run `body` on a thread from `start`, and again after each pause, until it ends."""
    journal = _Call()
    try:
        while True:
            run = start(lambda: context.copy().run(journal.run, body))
            outcome = await asyncio.wrap_future(run)
            if not isinstance(outcome, Pause):
                return outcome
            journal.answers[outcome.question] = await _answer(outcome)
    except asyncio.CancelledError:
        journal.cancelled = True
        run.add_done_callback(_discard)
        raise
    finally:
        if not journal.cancelled:
            await _all_done(journal.callbacks)


async def _answer(pause: Pause) -> "futures.Future[Any]":
    """How the coroutine that a run paused for has ended. Cancelling this cancels it."""
    task: asyncio.Future[Any]
    if pause.context.get(_caller) is asyncio.get_running_loop():
        task = pause.context.run(asyncio.ensure_future, pause.awaitable)
    else:
        task = asyncio.wrap_future(pause.context.run(_on_loop, pause.awaitable))
    try:
        await asyncio.wait([task], timeout=pause.timeout)
    except asyncio.CancelledError:
        task.cancel()
        await asyncio.wait([task], timeout=pause.timeout)
        raise
    answer: futures.Future[Any] = futures.Future()
    if task.cancel():
        answer.set_exception(_too_slow(pause.timeout))
    elif task.cancelled():
        answer.cancel()
    else:
        try:
            answer.set_result(_lasting(task.result()))
        except Exception as error:
            answer.set_exception(error)
    return answer


def _discard(run: "futures.Future[Any]") -> None:
    """Close the coroutine that a cancelled call paused for, if it never began."""
    if not run.cancelled() and not run.exception() and isinstance(pause := run.result(), Pause):
        coroutine = pause.awaitable
        if inspect.iscoroutine(coroutine) and inspect.getcoroutinestate(coroutine) == inspect.CORO_CREATED:
            coroutine.close()


def _lasting(value: Any) -> Any:
    """`value` in a form that each run can read. An open file stays as it is."""
    return list(value) if isinstance(value, Iterator) and not hasattr(value, "read") else value


def _begun(function: Callable[..., Any], args: tuple[Any, ...], timeout: float | None) -> Any:
    """What `function` returns, which may still have to be awaited."""
    if timeout is None or inspect.iscoroutinefunction(function):
        return outside().run(function, *args) if replay.current.get() else function(*args)
    return _wait(_on_daemon(functools.partial(outside().run, function, *args)), timeout)


def _on_daemon(function: Callable[[], T]) -> "futures.Future[T]":
    future: futures.Future[T] = futures.Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=run, name="ctxwin", daemon=True).start()
    return future


def _on_loop(awaitable: Awaitable[T]) -> "futures.Future[T]":
    async def awaited() -> T:
        return await awaitable

    return outside().run(asyncio.run_coroutine_threadsafe, awaited(), _callers_loop() or _own_loop())


def _wait(future: "futures.Future[T]", timeout: float | None) -> T:
    try:
        return future.result(timeout)
    except futures.TimeoutError:
        if future.done():
            raise
        future.cancel()
        raise _too_slow(timeout) from None


def _too_slow(timeout: float | None) -> TimeoutError:
    return TimeoutError(f"no answer in {timeout:g} seconds")


def _callers_loop() -> asyncio.AbstractEventLoop | None:
    loop = _caller.get()
    # On the loop's own thread, waiting for the loop would wait for ever.
    return loop if loop and loop.is_running() and asyncio._get_running_loop() is not loop else None


def _own_loop() -> asyncio.AbstractEventLoop:
    with _shared.lock:
        if _shared.loop is None:
            _shared.loop = asyncio.new_event_loop()
            threading.Thread(target=_shared.loop.run_forever, name="ctxwin-loop", daemon=True).start()
        return _shared.loop
