"""The speaker's label at the start of a line of text."""

import re
from typing import NamedTuple

from shared_core.transcripts.dates import STAMP
from shared_core.transcripts.roles import ROLES

_BOLD = r"(?:\*\*|__)"
_KNOWN = "|".join(sorted(ROLES, key=len, reverse=True))
_LONGEST = 160


def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(
        rf"\s{{0,3}}(?P<mark>#{{1,6}}\s*|[-*>]\s+|\d{{1,4}}[.)]\s+)?(?P<bold>{_BOLD})?"
        rf"(?:[\[(]?(?P<before>{STAMP})[\])]?\s*(?:[-\u2013\u2014|]\s*)?)?(?P<inner>{_BOLD})?"
        rf"(?P<bracket>[\[<\u3010])?(?P<name>{name})(?:\ssaid)?[\]>\u3011]?{_BOLD}?"
        rf"(?:\s*(?:[-\u2013\u2014|,]\s*|at\s)?[\[(\uff08]?(?P<after>{STAMP})[\])\uff09]?)?{_BOLD}?"
        rf"\s*(?P<colon>[:\uff1a])?(?(bold){_BOLD}?|(?(inner){_BOLD}?))",
        re.IGNORECASE,
    )


_ROLE, _ANYONE = _pattern(_KNOWN), _pattern(r"[^\W\d_][\w.]{0,19}(?: [^\W\d_]{1,20})?")


class Label(NamedTuple):
    """A line that starts a turn, split into the speaker's `name`, any time `stamp`, and the `rest`."""

    name: str
    """The speaker's name, in lower case."""
    style: tuple[str, bool]
    """The Markdown mark before the label, such as `#`, and whether the label is bold."""
    stamp: str | None
    rest: str


def label_of(line: str, *, anyone: bool = False) -> Label | None:
    """The label that starts `line`, or None. With `anyone`, any short name counts, not only a role's."""
    if not (found := (_ANYONE if anyone else _ROLE).match(line, 0, _LONGEST)):
        return None
    mark, rest = re.sub(r"\d+", "1", found["mark"] or "").strip()[:1], line[found.end() :]
    bold, stamp = bool(found["bold"] or found["inner"]), found["before"] or found["after"]
    alone = not rest.strip() and (mark == "#" or bold or stamp or found["bracket"])
    # Case folding lets a few other letters pass for those of a role's name.
    if not (found["colon"] or alone) or not (anyone or found["name"].lower() in ROLES):
        return None
    return Label(found["name"].lower(), (mark, bold), stamp, rest)
