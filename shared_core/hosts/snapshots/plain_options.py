"""Convert options to JSON data and back. Only ctxwin's own classes can be named in the data."""

import dataclasses
import math
from collections.abc import Mapping
from datetime import timedelta
from functools import cache
from typing import Any

from shared_core import policies, strategies, summarizers
from shared_core.errors import InvalidOptionError

_COLLECTIONS: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


class _LiveError(Exception):
    """The value is, or holds, an object that data cannot stand for."""


def split(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split `options` in two: those that can be saved, as JSON data, and the live objects that cannot."""
    plain, live = {}, {}
    for name, value in options.items():
        try:
            plain[name] = _written(value)
        except _LiveError:
            live[name] = value
    return plain, live


def read(plain: Mapping[str, Any]) -> dict[str, Any]:
    """Rebuild the options that `split` turned into JSON data."""
    options = {}
    for name, data in plain.items():
        try:
            options[name] = _read(data)
        except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise InvalidOptionError(
                f"The saved option {name!r:.40} cannot be read ({error!r:.120}). Give it again as a keyword."
            ) from None
    return options


@cache
def _registry() -> dict[str, Any]:
    packages = (policies, strategies, summarizers)
    exported = (getattr(package, name) for package in packages for name in package.__all__)
    return {
        kind.__name__: kind for kind in exported if dataclasses.is_dataclass(kind) and isinstance(kind, type)
    }


def _written(value: Any) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if kind in _COLLECTIONS.values():
        return {kind.__name__: [_written(item) for item in value]}
    if kind is timedelta:
        return {"seconds": value.total_seconds()}
    if isinstance(value, Mapping) and all(type(key) is str for key in value):
        return {"dict": {key: _written(item) for key, item in value.items()}}
    if _registry().get(kind.__name__) is kind:
        names = [field.name for field in dataclasses.fields(value) if field.init]
        return {kind.__name__: {name: _written(getattr(value, name)) for name in names}}
    raise _LiveError


def _read(data: Any) -> Any:
    if data is None or isinstance(data, bool | int | float | str):
        return data
    [(kind, body)] = data.items()
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](map(_read, body))
    if kind == "seconds":
        return timedelta(seconds=body)
    make = dict if kind == "dict" else _registry()[kind]
    return make(**{name: _read(item) for name, item in body.items()})
