"""Reads and validates the rules, from a dict or a JSON file."""

import difflib
import json
import os
import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from shared_core.errors import InvalidOptionError
from shared_core.text.encodings import UndecodableError, decode
from shared_core.text.keywords import folded

T = TypeVar("T")

_SECONDS = {
    "s sec second": 1,
    "m min minute": 60,
    "h hr hour": 3600,
    "d day": 86_400,
    "w wk week": 604_800,
}
_UNITS = {name + s: size for names, size in _SECONDS.items() for name in names.split() for s in ("", "s")}
del _UNITS["ms"], _UNITS["ss"]
_DURATION = re.compile(r"(\d{1,9}(?:\.\d{1,6})?)\s*([a-z]+)\s*")
_LONGEST = timedelta(days=36_500)


class Rules(NamedTuple):
    """The validated rules. Intent names are case-folded."""

    protected_terms: tuple[str, ...] = ()
    intent_whitelist: frozenset[str] = frozenset()
    ttl_rules: Mapping[str, timedelta] = {}
    intent_keywords: Mapping[str, tuple[str, ...]] = {}
    summary_ratios: Mapping[str, float] = {}


def read_rules(source: object) -> Rules:
    """Read and validate the rules in `source`, a dict or the path of a JSON file."""
    if isinstance(source, Mapping):
        return _checked(source, "rules: ")
    if not isinstance(source, str | os.PathLike):
        raise InvalidOptionError(
            f"rules must be a dict or the path of a JSON file, not {type(source).__name__}."
        )
    name = f"{os.fsdecode(source)!r:.200}"
    try:
        data = json.loads(decode(Path(source).expanduser().read_bytes()), object_pairs_hook=_no_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidOptionError(f"rules: {name}, {place}: this is not JSON ({error.msg}).") from None
    except OSError as error:
        raise InvalidOptionError(f"rules: {name} cannot be read: {error.strerror}.") from None
    except RecursionError:
        raise InvalidOptionError(f"rules: {name} is nested too deeply.") from None
    except (UndecodableError, ValueError) as error:
        raise InvalidOptionError(f"rules: {name}, {error}") from None
    return _checked(data, f"rules: {name}: ")


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r:.60} is given twice, and one would be lost.")
        found[key] = value
    return found


def _checked(data: object, where: str) -> Rules:
    try:
        given = _by_name(data, "the top level", lambda value, _: value)
        for name in sorted(given.keys() - set(Rules._fields)):
            close = difflib.get_close_matches(name, Rules._fields, 1)
            hint = f"Did you mean {close[0]}?" if close else f"The rules are {', '.join(Rules._fields)}."
            raise InvalidOptionError(f"there is no rule {name!r:.60}. {hint}")
        return Rules(
            _words(given.get("protected_terms", ()), "protected_terms"),
            frozenset(map(folded, _words(given.get("intent_whitelist", ()), "intent_whitelist"))),
            _by_name(given.get("ttl_rules", {}), "ttl_rules", _duration),
            _by_name(given.get("intent_keywords", {}), "intent_keywords", _words),
            _by_name(given.get("summary_ratios", {}), "summary_ratios", _ratio),
        )
    except InvalidOptionError as error:
        raise InvalidOptionError(f"{where}{error}") from None


def _by_name(data: object, place: str, read: Callable[[Any, str], T]) -> dict[str, T]:
    if not isinstance(data, Mapping):
        raise InvalidOptionError(f"{place} must be an object, not {type(data).__name__}.")
    found: dict[str, T] = {}
    for name, value in data.items():
        if not isinstance(name, str) or not folded(name) or folded(name) in found:
            raise InvalidOptionError(f"{place} has a key, {name!r:.60}, that is empty, repeated or not text.")
        found[folded(name)] = read(value, f"{place}[{name!r:.60}]")
    return found


def _words(data: object, place: str) -> tuple[str, ...]:
    if not isinstance(data, list | tuple | set | frozenset):
        raise InvalidOptionError(f"{place} must be a list of strings, not {type(data).__name__}.")
    for position, word in enumerate(data):
        if not isinstance(word, str) or not word.strip():
            raise InvalidOptionError(f"{place}[{position}] must be text that is not blank, not {word!r:.60}.")
    return tuple(sorted({word.strip() for word in data}))


def _duration(given: object, place: str) -> timedelta:
    duration = given
    if isinstance(given, str) and not _DURATION.sub("", text := folded(given)):
        parts = _DURATION.findall(text)
        if all(unit in _UNITS for _, unit in parts):
            seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
            duration = timedelta(seconds=min(seconds, 2 * _LONGEST.total_seconds()))
    if not isinstance(duration, timedelta) or not timedelta(0) < duration <= _LONGEST:
        raise InvalidOptionError(
            f'{place} must be a time such as "30m", "24h" or "7d", up to 100 years, not {given!r:.60}.'
        )
    return duration


def _ratio(given: object, place: str) -> float:
    if isinstance(given, bool) or not isinstance(given, int | float) or not 0 <= given <= 1:
        raise InvalidOptionError(f"{place} must be a number from 0 to 1, not {given!r:.60}.")
    return float(given)
