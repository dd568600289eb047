"""Runs blocking code for async callers, and users' coroutines for blocking code.

An async method runs its sync twin on a worker thread. A user's coroutine that the body needs goes back
to the caller's loop, where its clients live; for a sync caller it runs on one loop of our own.
"""

import asyncio
import contextvars
import functools
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent import futures
from typing import Any, Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")

# Workers mostly wait for a model or a database, so the loop's own small pool would starve the host.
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


async def off_loop(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Await a blocking call without blocking the event loop."""
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    context.run(_caller.set, loop)
    return await loop.run_in_executor(_shared.pool, lambda: context.run(function, *args, **kwargs))


def twin(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """The async form of a blocking method."""

    @functools.wraps(method, assigned=("__module__", "__doc__", "__annotations__"))
    async def run(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        result: T = await off_loop(getattr(self, method.__name__), *args, **kwargs)
        return result

    run.__name__ = run.__qualname__ = f"a{method.__name__}"
    return run


def in_async_call() -> bool:
    """Whether this thread works for a caller that awaits it."""
    return _callers_loop() is not None


def in_background(function: Callable[[], T], *, context: bool = False) -> "futures.Future[T]":
    """Start `function` on a thread that never holds up the end of the process."""
    future: futures.Future[T] = futures.Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    variables = contextvars.copy_context() if context else contextvars.Context()
    variables.run(_caller.set, _caller.get())
    future.set_running_or_notify_cancel()
    threading.Thread(target=variables.run, args=(run,), name="ctxwin", daemon=True).start()
    return future


def call(function: Callable[..., Any], *args: Any, timeout: float | None = None) -> Any:
    """The result of a sync or async `function`. Raises `TimeoutError` after `timeout` seconds."""
    if timeout is None:
        result = function(*args)
    else:
        result = _wait(in_background(lambda: function(*args), context=True), timeout)
    if inspect.isawaitable(result):
        loop = _callers_loop() or _own_loop()
        return _wait(asyncio.run_coroutine_threadsafe(_awaited(result), loop), timeout)
    return result


async def _awaited(awaitable: Awaitable[T]) -> T:
    return await awaitable


def _wait(future: "futures.Future[T]", timeout: float | None) -> T:
    try:
        return future.result(timeout)
    except futures.TimeoutError:
        if future.done():
            raise
        future.cancel()
        raise TimeoutError(f"no answer in {timeout:g} seconds") from None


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
