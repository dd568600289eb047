"""The fields of a summary's items as plain data, and how items that were stored without them are read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf, nextafter
from typing import Any

from shared_core.records import SummaryItem

OPTIONAL: Mapping[str, Any] = {
    "time": None,
    "key": "",
    "shorter": (),
    "calls": 0,
    "failures": 0,
    "lasting": False,
    "shared": False,
    "amends": "",
}
"""The optional fields of a `SummaryItem` and their defaults. A field at its default is not stored."""

_OLD_LASTING, _OLD_SHARED = 4.0, 10.0


def upgraded(items: Sequence[SummaryItem]) -> tuple[SummaryItem, ...]:
    """Items of the first format, with the fields that its scores stood for.

    From 4 on a sentence lasted, and from 10 on it was shared. A correction scored the least step above the
    sentence that it corrected.
    """
    scores = {item.score for item in items if item.kind == "sentence"}
    return tuple(
        replace(
            item,
            lasting=item.score >= _OLD_LASTING,
            shared=item.score >= _OLD_SHARED,
            key=repr(item.score) if nextafter(item.score, inf) in scores else "",
            amends=repr(below) if (below := nextafter(item.score, -inf)) in scores else "",
        )
        if item.kind == "sentence"
        else item
        for item in items
    )
