"""Marks a scope in which a store that mirrors a user's chat history needs to read it only once."""

import functools
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

already_read: ContextVar[set[Hashable] | None] = ContextVar("ctxwin_already_read", default=None)
"""What stores have read in the current scope. None outside any."""


def one_read(function: Callable[P, T]) -> Callable[P, T]:
    """Make each call of `function` a scope, unless it runs inside one."""

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        if already_read.get() is not None:
            return function(*args, **kwargs)
        token = already_read.set(set())
        try:
            return function(*args, **kwargs)
        finally:
            already_read.reset(token)

    return run
