"""Marks a scope in which deletions only overwrite their rows, and do not rewrite the whole database."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

may_scrub: ContextVar[bool] = ContextVar("ctxwin_may_scrub", default=True)


@contextmanager
def without_scrub() -> Iterator[None]:
    """Skip the database rewrite after deletions inside the block, for edits that may come every turn."""
    token = may_scrub.set(False)
    try:
        yield
    finally:
        may_scrub.reset(token)
