"""Task types, checked, and how well a text matches one."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from shared_core.errors import InvalidOptionError
from shared_core.policies.tasks.starter import STARTER
from shared_core.text.keywords import Keywords, folded

TYPE = "[A-Z][A-Z0-9_]{0,31}"
_DOMAIN = re.compile(r"\w[\w-]{0,63}")
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_EDGE = 1000
"""Characters read at each end of a message. What lies between is pasted, and says little of the job."""


class Match(NamedTuple):
    """The type that a text's keywords point to."""

    type: str
    score: float
    """0.7, plus 0.1 for each keyword of this type, less 0.1 for each of another. From 0 to 1."""
    domain: str | None
    """The name of the type's notes."""


class TaskTypes:
    """Types from data such as `{"DEPLOY": {"keywords": ["deploy", "部署"], "notes": "ops"}}`.

    A list stands for the keywords of a type with no notes. With no data, it holds `STARTER`.
    """

    def __init__(self, data: Mapping[str, Any] | None = None) -> None:
        data = STARTER if data is None else data
        if not isinstance(data, Mapping):
            raise InvalidOptionError(f"Task types must map each name to its keywords, not {data!r:.60}.")
        self._keywords: dict[str, Keywords] = {}
        self._domains: dict[str, str | None] = {}
        for given, entry in data.items():
            name = _name(given)
            if name in self._keywords:
                raise InvalidOptionError(f"The task type {name} is given twice. Merge the two.")
            words, self._domains[name] = _entry(name, entry)
            self._keywords[name] = Keywords(words)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keywords)

    def __contains__(self, name: object) -> bool:
        return name in self._keywords

    def domain(self, name: str) -> str | None:
        """The name of this type's notes, if it has any."""
        return self._domains.get(name)

    def match(self, text: str, current: str | None = None) -> Match | None:
        """The type with the most keywords in `text`. Of equals, `current` wins, then the first listed."""
        if not isinstance(text, str):
            raise InvalidOptionError(f"A text to match must be a string, not {type(text).__name__}.")
        text = spoken(text)
        hits = {name: len(k.found_in(text)) for name, k in self._keywords.items() if k.occur_in(text)}
        if not hits:
            return None
        best = max(hits, key=lambda name: (hits[name], name == current))
        tenths = 7 + 2 * hits[best] - sum(hits.values())
        return Match(best, min(10, max(0, tenths)) / 10, self._domains[best])


def prose_of(text: str) -> str:
    """`text` without its code blocks."""
    return _CODE.sub("\n", text) if "```" in text else text


def spoken(text: str) -> str:
    """`text` without code blocks and, if it is long, without its middle, which is usually pasted."""
    text = prose_of(text)
    return text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"


def _name(given: object) -> str:
    if not isinstance(given, str) or not re.fullmatch(TYPE, given.upper()):
        raise InvalidOptionError(
            f"A task type is named with up to 32 letters, digits or _, such as DEPLOY, not {given!r:.60}."
        )
    return given.upper()


def _entry(name: str, entry: object) -> tuple[list[str], str | None]:
    fields = entry if isinstance(entry, Mapping) else {"keywords": entry}
    for field in fields:
        if field not in ("keywords", "notes"):
            raise InvalidOptionError(f"The task type {name} takes keywords and notes, not {field!r:.60}.")
    words, domain = fields.get("keywords", ()), fields.get("notes")
    if not isinstance(words, list | tuple) or not all(isinstance(w, str) and folded(w) for w in words):
        raise InvalidOptionError(f"The keywords of {name} must be a list of words, not {words!r:.60}.")
    if domain is not None and not (isinstance(domain, str) and _DOMAIN.fullmatch(domain)):
        raise InvalidOptionError(
            f'The notes of {name} must be a plain name such as "ops", not {domain!r:.60}.'
        )
    return list(dict.fromkeys(map(folded, words))), domain
