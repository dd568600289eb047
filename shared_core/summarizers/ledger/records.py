"""Writes a tool's JSON result on one line, at length and briefly."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from shared_core.text.quotes import one_line
from shared_core.text.secrets import redact
from shared_core.text.values import kind_of

_FIELD = 60
"""Characters. A longer string is left out of a record."""
_WHOLE = 2000
"""Characters of the longest wording."""
MOST_IDS = 24
"""The most ids that are kept under one JSON key."""
_MOST_VALUES = 2000
_DEEPEST = 6
_IDS = ("id", "date", "place")


def wordings(data: Any, known: str) -> list[str]:
    """One-line versions of a JSON result, longest first.

    The first has every short field, if that fits. The second has the top-level fields and the nested ids,
    less what `known`, the call's own text, already says.
    """
    outer = data if isinstance(data, dict) else {}
    fields = [
        f"{name}: {text}"
        for name, value in outer.items()
        if not isinstance(value, dict | list) and (text := _scalar(value)) and f"{name}={text}" not in known
    ]
    inner = (
        {name: value for name, value in outer.items() if isinstance(value, dict | list)} if outer else data
    )
    size = f"{len(data)} result{'s' * (len(data) != 1)}" if isinstance(data, list) else ""
    whole = flattened(data).removeprefix("{").removesuffix("}") if outer else flattened(data)
    found = [
        whole if len(whole) <= _WHOLE else "",
        "; ".join(filter(None, [size, *fields, grouped_ids(inner)])),
    ]
    found = [one_line(text, _WHOLE) for text in dict.fromkeys(found) if text]
    return [text for n, text in enumerate(found) if all(len(text) < len(longer) for longer in found[:n])]


def id_of(data: Any) -> str | None:
    """The value of the first field of a JSON object, if that value is an id."""
    name, value = next(iter(data.items()), ("", None)) if isinstance(data, dict) else ("", None)
    return value if isinstance(value, str) and kind_of(value, name) == "id" else None


def flattened(data: Any, depth: int = 0) -> str:
    """Like JSON without its quotes. Inside it, a long string is shown as `…`."""
    if isinstance(data, dict | list) and depth > _DEEPEST:
        return "…"
    if isinstance(data, dict):
        pairs = ((name, flattened(value, depth + 1)) for name, value in islice(data.items(), _MOST_VALUES))
        return "{" + ", ".join(f"{name}: {text}" for name, text in pairs if text) + "}"
    if isinstance(data, list):
        return "[" + ", ".join(flattened(value, depth + 1) for value in data[:_MOST_VALUES]) + "]"
    if isinstance(data, str) and (not depth or kind_of(data) == "place"):
        return data
    return _scalar(data) or ("…" if data else "")


def ids_in(data: Any, key: str = "") -> dict[str, list[str]]:
    """The ids, dates and addresses anywhere in `data`, each once, under the first key that has it."""
    groups: dict[str, list[str]] = {}
    seen = set()
    for name, text in islice(_ids(data, key, 0), _MOST_VALUES):
        if text not in seen:
            seen.add(text)
            groups.setdefault(name, []).append(text)
    return groups


def grouped_ids(data: Any, key: str = "") -> str:
    """The result of `ids_in` on one line, such as `order_id: A12, B34; date: 2026-03-04`."""
    return "; ".join(
        f"{name}: " * bool(name) + ", ".join(texts[:MOST_IDS]) + ", …" * (len(texts) > MOST_IDS)
        for name, texts in ids_in(data, key).items()
    )


def _ids(data: Any, key: str, depth: int) -> Iterator[tuple[str, str]]:
    if depth > _DEEPEST:
        return
    if isinstance(data, dict):
        for name, value in data.items():
            # A key such as address1 is a field; one such as card_4421 is a record's id.
            if kind_of(name) == "id" and sum(map(str.isdigit, name)) > 1:
                yield _under(key, "id"), name
                name = key
            yield from _ids(value, name if name == key else _under(key, name), depth + 1)
    elif isinstance(data, list):
        for value in data:
            yield from _ids(value, key, depth + 1)
    elif isinstance(data, str) and kind_of(data, key) in _IDS and redact(pair := f"{key}={data}") == pair:
        yield key, data


def _under(parent: str, name: str) -> str:
    """A nested key with the one above it: a passenger's `dob` is not the customer's."""
    return f"{parent.rpartition('.')[2]}.{name}".lstrip(".")


def _scalar(value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
    return text if len(text) <= _FIELD else ""
