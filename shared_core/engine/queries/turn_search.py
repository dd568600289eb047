"""Finds the turns that match a user's filters."""

from collections.abc import Callable, Mapping
from datetime import datetime
from itertools import islice
from typing import Any, TypedDict

from shared_core.engine.log import Log
from shared_core.engine.queries.turn_record import Source, Turn, newest_first
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.messages import aware
from shared_core.text.index.words import index_words
from shared_core.text.keywords import Keywords, folded

Test = Callable[[Source], bool]


class TurnFilters(TypedDict, total=False):
    """The filters of `ContextWindow.turns`. A turn must pass all that are given. Case is ignored."""

    since: datetime | None
    """At or after this time. With no zone, it is read as UTC."""
    until: datetime | None
    """Before this time."""
    speaker: str | None
    """A name, or the role `user` or `assistant`."""
    tool: str | None
    keyword: str | None
    """Words that all occur in the turn, whether or not they are among its `keywords`."""
    value: str | None
    """The whole text of an exact value."""
    intent: str | None


def find_turns(log: Log, filters: Mapping[str, Any], limit: int | None) -> list[Turn]:
    for name in sorted(filters.keys() - _TESTS.keys()):
        raise InvalidOptionError(f"There is no filter {name}. The filters are {', '.join(_TESTS)}.")
    most = None if limit is None else whole_number("limit", limit)
    tests = [
        make(_checked(name, filters[name])) for name, make in _TESTS.items() if filters.get(name) is not None
    ]
    sources = (Source(messages, log.settings.rules) for messages in newest_first(log.store, log.key))
    return [source.turn() for source in islice((s for s in sources if all(test(s) for test in tests)), most)]


def _checked(name: str, given: object) -> datetime | str:
    if name in ("since", "until"):
        if not isinstance(given, datetime):
            raise InvalidOptionError(f"{name} must be a datetime, not {type(given).__name__}.")
        return aware(given)
    if not isinstance(given, str) or not given.strip():
        raise InvalidOptionError(f"{name} must be text that is not blank, not {given!r:.60}.")
    return folded(given)


def _mentions(words: str) -> Test:
    stems, literal = set(index_words(words)), Keywords([words])

    def test(source: Source) -> bool:
        # The values too, because JSON may spell their characters as escapes.
        escaped = any("\\u" in text for text in source.texts)
        text = "\n".join([*source.texts, *(value.text for value in (source.values if escaped else ()))])
        return literal.occur_in(text) or (bool(stems) and stems.issubset(index_words(text)))

    return test


# The cheapest first. Intents come last, as a user's classifier may call a model.
_TESTS: dict[str, Callable[[Any], Test]] = {
    "since": lambda time: lambda source: source.time is not None and aware(source.time) >= time,
    "until": lambda time: lambda source: source.time is not None and aware(source.time) < time,
    "speaker": lambda name: lambda source: name in (source.role, folded(source.speaker)),
    "tool": lambda name: lambda source: name in map(folded, source.tools),
    "keyword": _mentions,
    "value": lambda text: lambda source: any(folded(value.text) == text for value in source.values),
    "intent": lambda name: lambda source: name in source.intents,
}
