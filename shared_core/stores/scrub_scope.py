"""Marks a stretch of work whose deletions overwrite their rows, and never rewrite the database."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

may_scrub: ContextVar[bool] = ContextVar("ctxwin_may_scrub", default=True)


@contextmanager
def without_scrub() -> Iterator[None]:
    """For edits that may come with every turn, and so must not cost the size of the store."""
    token = may_scrub.set(False)
    try:
        yield
    finally:
        may_scrub.reset(token)
