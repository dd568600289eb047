"""Terminal output that never treats users' text as markup or control codes."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import DataclassInstance
    from rich.console import Console
    from rich.table import Table


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out so that a terminal cannot obey them."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def complain(kind: str, text: str) -> None:
    """Print `ctxwin: <kind>: <text>` on standard error."""
    print(f"ctxwin: {kind}: {printable(text)}", file=sys.stderr)


def counted(number: int, noun: str) -> str:
    """A number with its noun, as in `1 message` or `1,200 messages`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def console(*, stderr: bool = False) -> "Console":
    """A rich console with markup, emoji and highlighting turned off."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def table(label: str, *figures: str) -> "Table":
    """A column of labels and columns of figures, which wrap in a narrow terminal and are never cut."""
    from rich import box
    from rich.table import Table

    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    result.add_column(label, overflow="fold")
    for heading in figures:
        result.add_column(heading, justify="right", overflow="fold")
    return result


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar on standard error, if that is a terminal. Yields the function that advances it by one."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.progress import Progress

    with Progress(console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)


def print_json(report: "DataclassInstance", **more: object) -> None:
    """Print a report's fields, and any `more`, as one JSON object."""
    print(json.dumps(asdict(report) | more, indent=2))


def print_facts(facts: Mapping[str, str]) -> None:
    """A label and a value on each line. Nothing is wrapped, so that a path can be copied."""
    width = max(map(len, facts))
    for label, value in facts.items():
        print(f"{label:<{width}}  {printable(value)}")
