"""A session's tasks, and the task of each message. It depends on the user's messages alone."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from operator import itemgetter
from typing import Any, NamedTuple

from shared_core.messages import Message
from shared_core.policies.tasks.types import TYPE, TaskTypes, spoken

UNNAMED = ""
"""The task id of messages before any task is known. They join the first task that is found."""
_UNKNOWN = "?"
_ID = re.compile(rf"(?<![A-Za-z0-9_-])({TYPE})-([0-9]{{8}})-([0-9]{{3,6}})(?![A-Za-z0-9_])")
_AFRESH = re.compile(r"\b(?:new|another|separate) (?:\w+ )?task\b|新的?任务|另一个任务", re.IGNORECASE)
_MOST_TASKS = 500
_MOST_SPANS = 500
_LONGEST_NAME = 64


class Task(NamedTuple):
    id: str
    score: float = 0.0
    """The best keyword match score of any of its messages."""
    turns: tuple[tuple[int, int], ...] = ()
    """The first and last message number of each recent turn. An unfinished turn ends with 0."""


@dataclass
class Board:
    seq: int = 0
    """The number of the last message that was read."""
    tasks: dict[str, Task] = field(default_factory=dict)
    """The tasks by id, the most recently used last."""
    spans: list[tuple[int, str]] = field(default_factory=list)
    """Each message at which the task changes, and the task from there on."""

    @property
    def current(self) -> Task:
        return next(reversed(self.tasks.values()), Task(UNNAMED))

    def task_of(self, seq: int) -> str:
        place = bisect_right(self.spans, seq, key=itemgetter(0))
        return self.spans[max(0, place - 1)][1] if self.spans else UNNAMED

    def copy(self) -> "Board":
        return Board(self.seq, dict(self.tasks), list(self.spans))

    def read(self, message: Message, seq: int, day: date, types: TaskTypes, turns: int) -> None:
        """Assign a user message to a task, and start a turn there. A task keeps its last `turns` turns."""
        before = self.current
        name, score = self._chosen(message, day, types)
        if before.turns:
            ended = (*before.turns[:-1], (before.turns[-1][0], seq - 1))
            self.tasks[before.id] = before._replace(turns=ended)
        if before.id == UNNAMED:
            task, self.spans = self.tasks.pop(UNNAMED, before), []
        else:
            task = self.tasks.pop(name, Task(name))
        self.tasks[name] = Task(name, max(score, task.score), (*task.turns, (seq, 0))[-turns:])
        if not self.spans or self.spans[-1][1] != name:
            self.spans.append((seq, name))
        self.seq = seq

    def named_in(self, text: str) -> list[str]:
        """The session's tasks whose ids are in `text`."""
        return [found[0] for found in _ID.finditer(spoken(text)) if found[0] in self.tasks]

    def to_data(self, needed: Iterable[int]) -> dict[str, Any]:
        """Plain JSON of a bounded size. Of the oldest spans, it keeps those that hold a `needed` message."""
        tasks = list(self.tasks.values())[-_MOST_TASKS:]
        needed = (*needed, *(first for task in tasks for first, _ in task.turns))
        places = {max(0, bisect_right(self.spans, seq, key=itemgetter(0)) - 1) for seq in needed}
        spans: list[list[Any]] = []
        for place, (first, name) in enumerate(self.spans):
            name = name if place in places or len(self.spans) - place <= _MOST_SPANS else _UNKNOWN
            if not spans or spans[-1][1] != name:
                spans.append([first, name])
        rows = [[task.id, task.score, [list(turn) for turn in task.turns]] for task in tasks]
        return {"seq": self.seq, "tasks": rows, "spans": spans}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Board":
        tasks = {name: Task(name, score, tuple(map(tuple, turns))) for name, score, turns in data["tasks"]}
        return cls(data["seq"], tasks, [(first, name) for first, name in data["spans"]])

    def _chosen(self, message: Message, day: date, types: TaskTypes) -> tuple[str, float]:
        if given := given_task(message):
            is_type = re.fullmatch(TYPE, given.upper())
            return self._newest(given.upper()) or self._next(given.upper(), day) if is_type else given, 1.0
        text, current = spoken(message.text), self.current.id
        for found in _ID.finditer(text):
            if found[0] in self.tasks or found[1] in types:
                return found[0], 1.0
        match = types.match(text, type_of(current))
        if match is None:
            return current, 0.0
        known = None if _AFRESH.search(text) else self._newest(match.type)
        return known or self._next(match.type, day), match.score

    def _newest(self, kind: str) -> str | None:
        return next((name for name in reversed(self.tasks) if type_of(name) == kind), None)

    def _next(self, kind: str, day: date) -> str:
        stamp = day.isoformat().replace("-", "")
        serials = [int(found[3]) for found in map(_ID.fullmatch, self.tasks) if found and found[2] == stamp]
        return f"{kind}-{stamp}-{max(serials, default=0) + 1:03}"


def given_task(message: Message) -> str:
    """The task id or type in the message's `metadata["task"]`, or an empty string."""
    given = message.metadata.get("task")
    return " ".join(str(given).split())[:_LONGEST_NAME] if isinstance(given, str | int) else ""


def type_of(task: str) -> str | None:
    found = _ID.fullmatch(task)
    return found[1] if found else None
