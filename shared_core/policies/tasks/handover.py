"""The notes folder's latest summary: a Markdown list under a heading for each task."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shared_core.text.fit import Count
from shared_core.text.sentences import sentences

_COMMON = "Every task"
_TASK = "Task "
_TITLE = "# Summary"
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_BYTES = 1850
"""What a file of 2 KB leaves beside the folder's own first line."""


class Note(NamedTuple):
    task: str
    """The id of the note's task. Empty if the note belongs to every task."""
    text: str


def notes_in(summary: str) -> Iterator[Note]:
    """The notes in `summary`. Lines that are not under a task's heading belong to every task."""
    task = ""
    for line in filter(None, map(str.strip, summary.splitlines())):
        if heading := _HEADING.fullmatch(line):
            task = heading[1].removeprefix(_TASK) if heading[1].startswith(_TASK) else ""
        else:
            yield Note(task, line.removeprefix("- "))


def split(task: str, prose: str) -> list[Note]:
    return [Note(task, text.lstrip("-*•# ")) for text in sentences(prose)]


def written(best_first: Iterable[tuple[int, Note]], tokens: int, count: Count) -> str:
    """Format as many notes as fit in the file and in `tokens`. `best_first` gives (position, note) pairs."""
    sections: dict[str, list[tuple[int, str]]] = {"": []}
    size, tokens = len(_TITLE), tokens - count(_TITLE)
    seen: list[str] = []
    for place, (task, text) in best_first:
        added = f"\n- {text}" if sections.get(task) else f"\n\n{_heading(task)}\n- {text}"
        length = len(added.encode(errors="replace"))
        if size + length > _BYTES or any(text in other for other in seen) or (cost := count(added)) > tokens:
            continue
        sections.setdefault(task, []).append((place, text))
        seen.append(text)
        size, tokens = size + length, tokens - cost
    parts = [
        "\n".join([_heading(task), *(f"- {text}" for _, text in sorted(lines, key=lambda line: line[0]))])
        for task, lines in sections.items()
        if lines
    ]
    return "\n\n".join([_TITLE, *parts]) if parts else ""


def _heading(task: str) -> str:
    return f"## {_TASK}{task}" if task else f"## {_COMMON}"
