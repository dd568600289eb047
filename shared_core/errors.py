"""What ctxwin raises and warns with."""

import logging
import warnings
from collections.abc import Callable
from contextvars import ContextVar

logger = logging.getLogger("ctxwin")
logger.addHandler(logging.NullHandler())
listener: ContextVar[Callable[[str], None] | None] = ContextVar("ctxwin_listener", default=None)
"""Hears each warning, for the window that is at work."""
already_warned: ContextVar[Callable[[str], bool] | None] = ContextVar("ctxwin_already_warned", default=None)
"""Whether an earlier run of the same async call gave a warning."""


class CtxwinError(Exception):
    """The base of every error that ctxwin raises."""


class BudgetError(CtxwinError, ValueError):
    """Something that has to be sent cannot fit in the budget."""


class InvalidMessageError(CtxwinError, ValueError):
    """A message is malformed. Nothing of its batch was stored."""


class InvalidOptionError(CtxwinError, ValueError):
    """An option or argument is impossible."""


class StoreError(CtxwinError):
    """The store could not be read or written. It is unchanged."""


class CtxwinWarning(UserWarning):
    """ctxwin went on, with less than was asked for."""


def warn(text: str) -> None:
    """Report a degraded result. `text` must hold none of a message's text."""
    if (is_repeat := already_warned.get()) and is_repeat(text):
        return
    logger.warning("%s", text)
    if hear := listener.get():
        hear(text)
    warnings.warn(text, CtxwinWarning, stacklevel=3)


def whole_number(name: str, value: object, least: int = 1) -> int:
    """`value`, if it is an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InvalidOptionError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return value


def fraction(name: str, value: object) -> float:
    """`value`, if it is a number above 0 and at most 1."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 1:
        raise InvalidOptionError(f"{name} must be a number above 0 and at most 1, not {value!r}.")
    return float(value)
