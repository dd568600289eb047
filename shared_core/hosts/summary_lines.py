"""Shortens a summary that is known only as printed text, by whole lines."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from shared_core.summarizers.layout import HEADINGS

_LEFT_OUT = "(shortened to fit; the history has the rest)"
_SECTIONS = {heading: section for section, heading in HEADINGS.items() if heading}


class _Line(NamedTuple):
    section: str
    heading: int | None
    """The position of the heading above it."""


def shortened(lines: Sequence[str], fits: Callable[[str], bool]) -> str | None:
    """The most of `lines` that `fits` accepts, each under its heading. None if no line fits."""
    parsed = _parsed(lines)
    order = _order_of_leaving(parsed)

    def without(count: int) -> str:
        kept = {n for group in order[count:] for n in group}
        shown = kept | {parsed[n].heading for n in kept}
        return "\n".join([*(line for n, line in enumerate(lines) if n in shown), _LEFT_OUT])

    count = bisect_left(range(len(order)), True, key=lambda count: fits(without(count)))
    return without(count) if count < len(order) else None


def _parsed(lines: Sequence[str]) -> dict[int, _Line]:
    """The lines that are not headings, by position."""
    parsed, section, heading = {}, "prose", None
    for n, text in enumerate(lines):
        if text in _SECTIONS:
            section, heading = _SECTIONS[text], n
        elif section == "prose" and (text.startswith("#") or text.rstrip("*").endswith(":")):
            heading = n  # One of a model's own.
        elif text.startswith("(") and text.endswith("the history has them all)"):
            continue  # This count of the calls that are not shown would no longer be true.
        else:
            parsed[n] = _Line(section, heading)
    return parsed


def _order_of_leaving(parsed: dict[int, _Line]) -> list[list[int]]:
    """Lists of values and files go first. Then talk and work lose their oldest lines at the same pace.

    So no line outlasts a later one that may withdraw it. The plan goes last, and whole.
    """

    def of(*sections: str) -> list[int]:
        return [n for section in sections for n, line in parsed.items() if line.section == section]

    talk = [[n] for n in of("prose", "sentence", "request")]
    work = [[n] for n in of("call")] + [plan for plan in [of("plan")] if plan]
    paced = sorted(((n + 1) / len(own), group) for own in (talk, work) for n, group in enumerate(own))
    return [[n] for n in of("value", "read")] + [group for _, group in paced]
