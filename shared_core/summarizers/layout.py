"""Prints a summary's items as the one message that is sent."""

import re
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from shared_core.messages import ORIGIN, Message, evolve
from shared_core.records import SummaryItem
from shared_core.text.dates import day_name
from shared_core.text.fence import fenced

TAG = "summary"
NOTE = "Quoted from earlier turns."
HEADINGS = {
    "prose": "",
    "sentence": "Said:",
    "request": "Requests, newest last:",
    "plan": "Latest plan:",
    "call": "Tool calls, newest last:",
    "read": "Also read or searched:",
    "value": "Other values seen:",
    "tally": "",
}
LISTED = ("read", "value")
"""The kinds of item that are printed as comma-separated lists, unless another line has their text."""
_BLANK = Message("user", "", metadata={ORIGIN: "summary"})
_LINE = 180
"""The most characters in a line of values. Further from its label, a value is easily misread."""
_WORD = re.compile(r"[\w#@+~/.:-]*\w")
_IN_ORDER = attrgetter("last")


def render(items: Sequence[SummaryItem]) -> Message | None:
    """The summary message, or None for no items."""
    return framed(body(items)) if items else None


def framed(text: str) -> Message:
    """The summary message that holds `text` between its tags."""
    return evolve(_BLANK, content=fenced(TAG, NOTE, text))


def section_of(item: SummaryItem) -> str:
    """The key of `HEADINGS` under which `item` is printed."""
    return item.kind if item.kind in HEADINGS else "sentence"


def body(items: Sequence[SummaryItem]) -> str:
    """The summary's text: a model's notes, then the quotations, then the ledger."""
    sections: dict[str, list[SummaryItem]] = {name: [] for name in HEADINGS}
    for item in sorted(items, key=_IN_ORDER):
        sections[section_of(item)].append(item)
    requests = "\n".join(item.text for item in sections["request"])
    said = [item for item in sections["sentence"] if item.text not in requests]
    year = next((item.time.year for item in (*said, *sections["request"]) if item.time), None)
    lines = {
        "prose": [item.text for item in sections["prose"]],
        "sentence": list(_quotations(said, year, name_year=True)),
        "request": list(_quotations(sections["request"], year, name_year=not said)),
        "plan": list(map(line_of, sections["plan"])),
        "call": list(map(line_of, sections["call"])),
        "tally": list(_left_out(items, sections["tally"])),
    }
    if sections["value"] or sections["read"]:
        shown = set(words_in("\n".join(line for own in lines.values() for line in own)))
        lines["read"] = list(_listed("- ", (i.text for i in sections["read"] if i.text not in shown)))
        lines["value"] = list(_values([item for item in items if item.kind == "value"], shown))
    printed = (line for name in HEADINGS if lines.get(name) for line in (HEADINGS[name], *lines[name]))
    return "\n".join(filter(None, printed))


def words_in(text: str) -> list[str]:
    """The runs of `text` that could be a value or a file's name."""
    return _WORD.findall(text)


def line_of(item: SummaryItem, *, year: bool = False) -> str:
    """One item as it is printed."""
    section = section_of(item)
    if section in ("sentence", "request"):
        source = ", ".join(filter(None, (item.label, day_name(item.time, year=year) if item.time else "")))
        return f'- {source}: "{item.text}"' if source else f'- "{item.text}"'
    if section == "call":
        return f"- {item.text}{_repeats(item)}"
    return f"- {item.text}" if section == "plan" else item.text


def _quotations(items: Sequence[SummaryItem], year: int | None, *, name_year: bool) -> Iterator[str]:
    """A line for each quotation. The first dated line names its year, as does any line of another year."""
    for item in items:
        yield line_of(item, year=item.time is not None and (name_year or item.time.year != year))
        name_year = name_year and item.time is None


def _repeats(item: SummaryItem) -> str:
    if item.calls < 2:
        return ""
    if not item.failures:
        return f" ({item.calls} times)" if item.text.endswith("-> ok") else f" (last of {item.calls} calls)"
    # A pipe can hide a failure, so a call with no error is not said to have worked.
    clean = item.calls - item.failures
    return f" (last of {item.calls} calls; {f'{clean} showed no error' if clean else 'none worked'})"


def _values(items: Sequence[SummaryItem], shown: set[str]) -> Iterator[str]:
    """Lines for the values not yet `shown`. A list under a plural key is printed whole, lest part mislead."""
    lists = {(i.label, i.first) for i in items if i.label.endswith("s") and i.text not in shown}
    by_label: dict[str, list[str]] = {}
    for item in items:
        if item.text not in shown or (item.label, item.first) in lists:
            by_label.setdefault(item.label or "value", []).append(item.text)
    for label, texts in by_label.items():
        yield from _listed(f"- {label}: ", texts)


def _listed(start: str, texts: Iterable[str]) -> Iterator[str]:
    line = ""
    for text in dict.fromkeys(texts):
        if line and len(line) + len(text) > _LINE:
            yield line
            line = ""
        line = f"{line}, {text}" if line else start + text
    if line:
        yield line


def _left_out(items: Sequence[SummaryItem], tallies: Sequence[SummaryItem]) -> Iterator[str]:
    """The line that says how many of the calls that left the prompt no item shows.

    The tally counts them all.
    """
    missing = sum(item.calls for item in tallies) - sum(item.calls for item in items if item.kind != "tally")
    if tallies and missing > 0:
        yield f"({missing:,} more call{'s' * (missing > 1)} not shown; the history has them all)"
