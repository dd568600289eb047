"""A command's settings: a flag, or else its `CTXWIN_*` variable, or else a default."""

import os
from collections.abc import Collection
from pathlib import Path

from shared_core.errors import InvalidOptionError, fraction

_HOME = ".ctxwin"
_MOST_DIGITS = 12


class CliSettings:
    """Reads each setting from its flag, given by its Python name, or else from its `CTXWIN_*` variable.

    A value is checked only when it is read.
    """

    def __init__(self, **flags: str | int | None) -> None:
        self._flags = {name: str(value) for name, value in flags.items() if value is not None}

    def origin(self, name: str) -> str:
        """What to call a setting in an error: the variable if the value came from it, or else the flag."""
        from_variable = name not in self._flags and os.environ.get(variable(name), "").strip()
        return variable(name) if from_variable else flag(name)

    def text(self, name: str) -> str | None:
        """The setting as text, or None. An empty variable counts as unset; an empty flag is an error."""
        if name not in self._flags:
            return os.environ.get(variable(name), "").strip() or None
        if not self._flags[name].strip():
            raise InvalidOptionError(f"{flag(name)} must not be empty.")
        return self._flags[name]

    def number(self, name: str, least: int = 1) -> int | None:
        """The setting as a whole number of at least `least`, or None if it is not set."""
        if (text := self.text(name)) is None:
            return None
        if not (text.isdecimal() and len(text) <= _MOST_DIGITS and int(text) >= least):
            raise InvalidOptionError(
                f"{self.origin(name)} must be a whole number of at least {least}, not {text!r:.40}."
            )
        return int(text)

    def share(self, name: str) -> float | None:
        """The setting as a number above 0 and at most 1, or None if it is not set."""
        if (text := self.text(name)) is None:
            return None
        try:
            return fraction(name, float(text))
        except ValueError:
            raise InvalidOptionError(
                f"{self.origin(name)} must be a number above 0 and at most 1, not {text!r:.40}."
            ) from None

    def choice(self, name: str, choices: Collection[str]) -> str | None:
        """The setting, which must be one of `choices`, or None if it is not set."""
        text = self.text(name)
        if text is not None and text not in choices:
            raise InvalidOptionError(
                f"{self.origin(name)} must be one of {', '.join(choices)}, not {text!r:.40}."
            )
        return text

    @property
    def home(self) -> Path:
        """The folder for the default store and notes, and for the guard's counts."""
        return Path(os.path.expanduser(self.text("home") or _HOME))

    @property
    def store(self) -> str:
        """The store's path or URL; by default `chat.db` in `home`."""
        return self.text("store") or str(self.home / "chat.db")

    @property
    def notes(self) -> Path:
        """The notes folder; by default `notes` in `home`."""
        return Path(os.path.expanduser(self.text("notes") or self.home / "notes"))

    @property
    def session(self) -> str:
        """The session id, or `default`."""
        return self.text("session") or "default"

    @property
    def user(self) -> str | None:
        """The user id, or None."""
        return self.text("user")


def variable(name: str) -> str:
    """The environment variable for a setting: `CTXWIN_MAX_TOKENS` for `max_tokens`."""
    return f"CTXWIN_{name.upper()}"


def flag(name: str) -> str:
    """The flag for a setting: `--max-tokens` for `max_tokens`."""
    return f"--{name.replace('_', '-')}"
