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


def dump(data: Any, *, spaced: bool = False) -> str:
    """JSON, compact by default. A lone surrogate stays escaped, since it could not be sent otherwise."""
    return _dump(data, " " * spaced).encode("utf-8", "backslashreplace").decode()


def _dump(data: Any, gap: str) -> str:
    if isinstance(data, dict):
        pairs = (f"{_ENCODER.encode(key)}:{gap}{_dump(value, gap)}" for key, value in data.items())
        return "{" + f",{gap}".join(pairs) + "}"
    if isinstance(data, list):
        return "[" + f",{gap}".join([_dump(item, gap) for item in data]) + "]"
    return str(data) if isinstance(data, Number) else _ENCODER.encode(data)
