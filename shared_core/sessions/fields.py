"""Checked access to JSON that anyone may have edited."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from shared_core.sessions.errors import SessionFileError
from shared_core.stores.values import time_from_json, value_from_json

_REQUIRED: Any = object()
_MAX_COUNT = 2**63 - 1


class Fields:
    """Hands out each field of one object. An error names the field, and never quotes a message's text."""

    def __init__(self, data: object, prefix: str = "") -> None:
        if not isinstance(data, dict):
            raise SessionFileError(f"{prefix.rstrip('.') or 'each line'} must be a JSON object.")
        self._data, self._prefix = dict(data), prefix

    def value(self, name: str, kind: Any = object, wanted: str = "", default: Any = _REQUIRED) -> Any:
        if self._data.get(name) is None and default is not _REQUIRED:
            self._data.pop(name, None)
            return default
        value = self._decoded(name, value_from_json, 'holds a {"$": ...} value that is not valid')
        if not isinstance(value, kind) or (isinstance(value, bool) and kind not in (bool, object)):
            found = "null" if value is None else type(value).__name__.removeprefix("Frozen").lower()
            raise self._error(name, f"must be {wanted}, not {found}")
        return value

    def text(self, name: str, default: Any = _REQUIRED) -> Any:
        return self.value(name, str, "a string", default)

    def count(self, name: str, least: int = 0, most: int = _MAX_COUNT) -> int:
        if type(given := self._data.get(name)) is float and given.is_integer():
            self._data[name] = int(given)  # Some tools write every number with a point.
        value: int = self.value(name, int, "a whole number")
        if not least <= value <= most:
            raise self._error(name, f"must be from {least} to {most:,}")
        return value

    def time(self, name: str, *, required: bool = False) -> Any:
        if not required and self._data.get(name) is None:
            return self._data.pop(name, None)
        return self._decoded(name, _time, "must be an ISO 8601 time, such as 2025-03-01T09:00:00+00:00")

    def nested(self, name: str) -> "Fields":
        return Fields(self._take(name), f"{self._prefix}{name}.")

    def objects(self, name: str) -> list["Fields"]:
        items = self._data.pop(name, [])
        if not isinstance(items, list):
            raise self._error(name, "must be a list")
        return [Fields(item, f"{self._prefix}{name}[{n}].") for n, item in enumerate(items)]

    def finish(self) -> None:
        """Refuse a field that nothing asked for, which would otherwise be lost in silence."""
        for name in self._data:
            raise self._error(f"{name!r:.60}", "is not a field of this kind of line")

    def _take(self, name: str) -> Any:
        if name not in self._data:
            raise self._error(name, "is missing")
        return self._data.pop(name)

    def _decoded(self, name: str, decode: Callable[[Any], Any], complaint: str) -> Any:
        data = self._take(name)
        try:
            return decode(data)
        except RecursionError:
            raise self._error(name, "is nested too deeply") from None
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            raise self._error(name, complaint) from None

    def _error(self, name: str, complaint: str) -> SessionFileError:
        return SessionFileError(f"{self._prefix}{name} {complaint}.")


def _time(data: Any) -> datetime:
    # Python 3.10 does not read the Z that other tools write.
    return time_from_json(data[:-1] + "+00:00" if isinstance(data, str) and data.endswith("Z") else data)
