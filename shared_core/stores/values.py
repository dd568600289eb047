"""Nested data to and from what any JSON or MessagePack library carries unchanged.

What JSON lacks is written `{"$": kind, "v": value}`. A dict of the user's that has the key `$` is itself
written so, as pairs, and so is never taken for a tag. Stored data only ever picks from `_READERS`.
"""

import math
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from shared_core.errors import StoreError
from shared_core.frozen import FrozenDict, FrozenList

_TAG = "$"
# UTF-8 has no lone surrogates, and PostgreSQL's text and JSON have no NUL.
_UNSAFE = re.compile("[\0\ud800-\udfff]")


def value_to_json(value: Any) -> Any:
    if isinstance(value, str):
        return value if _is_safe(value) else _tagged("str", _base64(value.encode("utf-8", "surrogatepass")))
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**63 else _tagged("int", hex(value))
    if isinstance(value, float):
        return value if math.isfinite(value) else _tagged("float", str(float(value)))
    if isinstance(value, list):
        return [value_to_json(item) for item in value]
    if isinstance(value, Mapping):
        if _TAG not in value and all(isinstance(key, str) and _is_safe(key) for key in value):
            return {key: value_to_json(item) for key, item in value.items()}
        return _tagged("dict", [[value_to_json(key), value_to_json(item)] for key, item in value.items()])
    for kind, name, write in _WRITERS:
        if isinstance(value, kind):
            return _tagged(name, write(value))
    raise StoreError(f"A {type(value).__name__} cannot be stored. Convert it to plain data.")


def value_from_json(data: Any) -> Any:
    """The value, with read-only dicts and lists."""
    if isinstance(data, dict):
        if _TAG in data:
            return _READERS[data[_TAG]](data["v"])
        return FrozenDict({key: value_from_json(item) for key, item in data.items()})
    if isinstance(data, list):
        return FrozenList([value_from_json(item) for item in data])
    return data


def time_to_json(time: datetime) -> Any:
    zone = time.tzinfo.key if isinstance(time.tzinfo, ZoneInfo) else None
    # A subclass may write digits that `fromisoformat` cannot read.
    text = datetime.isoformat(time)
    return [text, zone, time.fold] if zone or time.fold else text


def time_from_json(data: Any) -> datetime:
    if isinstance(data, str):
        return datetime.fromisoformat(data)
    text, zone, fold = data
    time = datetime.fromisoformat(text).replace(fold=fold)
    try:
        zoned = time.replace(tzinfo=ZoneInfo(zone)) if zone else time
    except (KeyError, OSError):
        return time
    # Where this machine's rules for the zone differ from the writer's, the instant is what counts.
    return zoned if zoned.utcoffset() == time.utcoffset() else time


def _is_safe(text: str) -> bool:
    return "\0" not in text if text.isascii() else not _UNSAFE.search(text)


def _tagged(kind: str, value: Any) -> dict[str, Any]:
    return {_TAG: kind, "v": value}


def _base64(data: bytes) -> str:
    return b64encode(data).decode()


_WRITERS: tuple[tuple[type, str, Callable[[Any], Any]], ...] = (
    (tuple, "tuple", lambda items: [value_to_json(item) for item in items]),
    (bytes, "bytes", _base64),
    (datetime, "datetime", time_to_json),
    (date, "date", date.isoformat),
    (Decimal, "decimal", str),
    (UUID, "uuid", str),
)
_READERS: dict[str, Callable[[Any], Any]] = {
    "str": lambda text: b64decode(text).decode("utf-8", "surrogatepass"),
    "int": lambda text: int(text, 16),
    "float": float,
    "dict": lambda pairs: FrozenDict({value_from_json(key): value_from_json(item) for key, item in pairs}),
    "tuple": lambda items: tuple([value_from_json(item) for item in items]),
    "bytes": b64decode,
    "datetime": time_from_json,
    "date": date.fromisoformat,
    "decimal": Decimal,
    "uuid": UUID,
}
