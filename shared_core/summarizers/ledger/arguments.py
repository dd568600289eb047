"""Picks the arguments that say what a call was about."""

from collections.abc import Mapping
from typing import Any

from shared_core.summarizers.ledger.calls import words_of
from shared_core.summarizers.ledger.records import flattened, grouped_ids
from shared_core.text.quotes import one_line

_PLACES = frozenset(
    {"path", "file", "filename", "filepath", "dir", "directory", "folder", "url", "uri", "link"}
)
_NAMES = frozenset(
    {"id", "ids", "name", "to", "recipient", "number", "key", "table", "database", "db", "target"}
)
_REASONING = frozenset({"thought", "thoughts", "reasoning", "thinking"})
_LONGEST = 200
_SHORT = 80
"""Characters. A longer argument is content, unless it names the target or is the only one."""


def without_reasoning(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """`arguments` without those in which the model only reasons, such as `thought`."""
    return {name: value for name, value in arguments.items() if name.lower() not in _REASONING}


def place_in(arguments: Mapping[str, Any]) -> str | None:
    """The file or page that a call names, if it names one."""
    places = (value for name, value in arguments.items() if _last_word(name) in _PLACES)
    return next((one_line(place, _LONGEST) for place in places if isinstance(place, str) and place), None)


def target_of(arguments: Mapping[str, Any]) -> str:
    """The arguments that name what is acted on: a file or page, else the first id or name, else all."""
    for words in (_PLACES, _NAMES):
        for name, value in arguments.items():
            if _last_word(name) in words and (shown := _shown(name, value, _LONGEST)):
                return shown
    return details_of(arguments)


def details_of(arguments: Mapping[str, Any]) -> str:
    """Every argument that is short enough to read at a glance, and the ids inside the others."""
    most = _SHORT if len(arguments) > 1 else _LONGEST
    shown = []
    for name, value in arguments.items():
        if len(flattened(value)) <= most or _last_word(name) in _PLACES or len(arguments) == 1:
            shown.append(_shown(name, value, _LONGEST))
        elif not isinstance(value, str) and (ids := grouped_ids(value, name)):
            shown.append(one_line(f"{name}=[{ids}]", _LONGEST))
    first = next(iter(arguments), None)
    return ", ".join(filter(None, shown)) or (_shown(first, arguments[first], _SHORT) if first else "")


def _shown(name: str, value: Any, most: int) -> str:
    text = flattened(value)
    return one_line(f"{name}={text}", len(name) + 1 + most) if text else ""


def _last_word(name: str) -> str:
    return "".join(words_of(name)[-1:])
