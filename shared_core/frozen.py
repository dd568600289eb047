"""Read-only copies of the nested data in a message, so that no caller's edit can reach the log."""

import dataclasses
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, NoReturn
from uuid import UUID

from shared_core.errors import InvalidMessageError

MAX_DEPTH = 200
"""The deepest nesting allowed, well inside Python's recursion limit. A window has a lower limit."""
_SCALARS = frozenset({str, int, float, bool, type(None), bytes, datetime, date, Decimal, UUID})


def _refuse(*_args: object, **_kwargs: object) -> NoReturn:
    raise TypeError("A message's fields are read-only. Make a new Message instead.")


class FrozenDict(dict[Any, Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class FrozenList(list[Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


EMPTY = FrozenDict()


def freeze(value: Any, field: str, fallback: Callable[[Any], Any] | None = None, depth: int = 0) -> Any:
    """A read-only deep copy of `value` that any store can hold.

    Pydantic models and dataclasses, such as a provider SDK's objects, become dicts. Any other
    object goes through `fallback`, or is refused with an error that names `field`.
    """
    if type(value) in _SCALARS:
        return value
    if depth >= MAX_DEPTH:
        raise InvalidMessageError(f"{field} is nested more than {MAX_DEPTH} levels deep, or holds itself.")
    depth += 1
    if isinstance(value, Mapping):
        return FrozenDict(
            (_key(key, field), freeze(item, field, fallback, depth)) for key, item in value.items()
        )
    if isinstance(value, list | tuple):
        items = [freeze(item, field, fallback, depth) for item in value]
        return FrozenList(items) if isinstance(value, list) else tuple(items)
    return freeze(_plain(value, field, fallback), field, fallback, depth)


def thaw(value: Any) -> Any:
    """An editable deep copy of frozen data."""
    if isinstance(value, dict):
        return {key: thaw(item) for key, item in value.items()}
    if isinstance(value, list):
        return [thaw(item) for item in value]
    if isinstance(value, tuple):
        return tuple(thaw(item) for item in value)
    return value


def _key(key: Any, field: str) -> Any:
    if isinstance(key, Enum):
        key = key.value
    if isinstance(key, str):
        return str(key)
    if type(key) not in _SCALARS:
        raise InvalidMessageError(f"{field} has a key of type {type(key).__name__}, which cannot be stored.")
    return key


def _plain(value: Any, field: str, fallback: Callable[[Any], Any] | None) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if not isinstance(value, type):
        if callable(getattr(value, "model_dump", None)):
            return value.model_dump(exclude_none=True)
        if dataclasses.is_dataclass(value):
            return {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
    if fallback is None:
        raise InvalidMessageError(
            f"{field} holds a {type(value).__name__}, which cannot be stored. Convert it to plain data."
        )
    return fallback(value)
