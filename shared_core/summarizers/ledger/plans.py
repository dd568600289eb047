"""Finds a plan or a to-do list in a call's arguments or in a reply."""

import re
from collections.abc import Mapping
from typing import Any

from shared_core.text.quotes import one_line

_TEXTS = ("content", "text", "title", "task", "step", "subject", "description", "name")
_STATES = ("status", "state", "done", "completed")
_DONE = frozenset({"done", "completed", "complete", "finished", "true", "x"})
_OPEN = frozenset({"pending", "todo", "to do", "not started", "open", "false", ""})
_LISTS = re.compile(r"todo|plan|step|task|checklist", re.IGNORECASE)
_CHECKBOX = re.compile(r"^[ \t]*(?:[-*]|\d+\.) \[([ xX])\] +(.+)", re.MULTILINE)
_ITEM = 300
_PROSE = 1500


def plan_in(tool: str, arguments: Mapping[str, Any]) -> list[str]:
    """The plan that a call sets out, in full and then shortened. Empty if it sets out none."""
    for name, value in arguments.items():
        if isinstance(value, list) and _LISTS.search(f"{tool} {name}"):
            steps = [_step(entry) for entry in value if isinstance(entry, dict)]
            if steps and all(steps):
                return _wordings([step for step in steps if step])
            if not value and "todo" in name.lower():
                return ["(empty)"]
        elif name == "plan" and isinstance(value, str) and len(value) > _ITEM // 3:
            return checklist_in(value) or list(dict.fromkeys(one_line(value, n) for n in (_PROSE, _ITEM)))
    return []


def checklist_in(text: str) -> list[str]:
    """The Markdown checklist in `text`, in full and then shortened. Empty if it has under two items."""
    steps = _CHECKBOX.findall(text) if "] " in text else []
    return _wordings(steps) if len(steps) > 1 else []


def _step(entry: Mapping[str, Any]) -> tuple[str, str] | None:
    state = next((str(entry[name]) for name in _STATES if name in entry), None)
    text = next((entry[name] for name in _TEXTS if isinstance(entry.get(name), str)), None)
    return None if state is None or text is None else (state, text)


def _wordings(steps: list[tuple[str, str]]) -> list[str]:
    """Two versions of a plan: every step; and only the unfinished steps, with a count of the others."""
    lines = []
    for given, text in steps:
        state = one_line(re.sub("[_-]", " ", given.lower()), 20)
        state = "done" if state in _DONE else "open" if state in _OPEN else state
        lines.append(f"[{state}] {one_line(text, _ITEM)}")
    left = [line for line in lines if not line.startswith("[done]")]
    brief = [*left, f"({len(lines) - len(left)} of {len(lines)} items done)"]
    return ["\n- ".join(own) for own in ([lines, brief] if len(left) < len(lines) else [lines])]
