"""ctxwin's exceptions and its warning, with checks for numeric options."""

import logging
import warnings
from collections.abc import Callable
from contextvars import ContextVar

logger = logging.getLogger("ctxwin")
logger.addHandler(logging.NullHandler())
listener: ContextVar[Callable[[str], None] | None] = ContextVar("ctxwin_listener", default=None)
"""Called with the text of each warning, so that the active window can report it as an event."""
already_warned: ContextVar[Callable[[str], bool] | None] = ContextVar("ctxwin_already_warned", default=None)
"""Tells whether a warning was already given by an earlier run of the same async call."""


class CtxwinError(Exception):
    """The base of every error that ctxwin raises."""


class BudgetError(CtxwinError, ValueError):
    """Something that has to be sent cannot fit in the budget."""


class InvalidMessageError(CtxwinError, ValueError):
    """A message is malformed. None of the messages given in that call was stored."""


class InvalidOptionError(CtxwinError, ValueError):
    """An option or argument has a value that is not allowed."""


class StoreError(CtxwinError):
    """The store could not be read or written. The failed operation changed nothing."""


class CtxwinWarning(UserWarning):
    """ctxwin carried on with a degraded result, such as a shortened message or a fallback summary."""


def warn(text: str) -> None:
    """Log and issue a `CtxwinWarning`. `text` must not quote any message."""
    if (is_repeat := already_warned.get()) and is_repeat(text):
        return
    logger.warning("%s", text)
    if hear := listener.get():
        hear(text)
    warnings.warn(text, CtxwinWarning, stacklevel=3)


def whole_number(name: str, value: object, least: int = 1) -> int:
    """Return `value` if it is an integer of at least `least`, or raise `InvalidOptionError`."""
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InvalidOptionError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return value


def fraction(name: str, value: object) -> float:
    """Return `value` if it is a number above 0 and at most 1, or raise `InvalidOptionError`."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 1:
        raise InvalidOptionError(f"{name} must be a number above 0 and at most 1, not {value!r}.")
    return float(value)
