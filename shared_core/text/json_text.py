"""JSON read and written so that every number keeps its spelling."""

import json
from typing import Any


class Number(str):
    """A number as it was written: as a float, 19.90 would lose a digit and 1e400 its meaning."""


_DECODER = json.JSONDecoder(parse_float=Number, parse_int=Number, parse_constant=Number)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def parse(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or array that `text` holds, or None if it holds anything else."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        data: dict[str, Any] | list[Any] = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    return data


def dump(data: Any) -> str:
    """Compact JSON. A lone surrogate stays escaped, since it could not be sent otherwise."""
    return _dump(data).encode("utf-8", "backslashreplace").decode()


def _dump(data: Any) -> str:
    if isinstance(data, dict):
        return "{" + ",".join(f"{_ENCODER.encode(key)}:{_dump(value)}" for key, value in data.items()) + "}"
    if isinstance(data, list):
        return "[" + ",".join(map(_dump, data)) + "]"
    return str(data) if isinstance(data, Number) else _ENCODER.encode(data)
