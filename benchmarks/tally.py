"""One replay of some conversations through a memory, with all that is measured of its prompts."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from statistics import fmean

from benchmarks import agent_state, judge
from benchmarks.data import Message
from benchmarks.memories import Factory, Request, requests

CACHED_PRICE = 0.1  # of a fresh token
SHORTEST_CACHED = 1024
_STATE_EVERY = 4  # requests; the state changes little from one to the next
_ID = re.compile(r"(?=.*\d)\S{5,40}")


@dataclass(frozen=True)
class Usage:
    sent: int
    repeated: int
    """The tokens of the leading messages that the request before also led with."""


@dataclass
class Tally:
    """Faults are of every prompt. The rest is of requests whose history has outgrown the budget."""

    prompts: int = 0
    faulty: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    usages: list[Usage] = field(default_factory=list)
    shown: defaultdict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    """For `ids`, `changes`, `failures` and `requests`: whether each was in a prompt that fits."""

    @property
    def faulty_share(self) -> float | None:
        return self.faulty / self.prompts if self.prompts else None

    def share(self, kind: str) -> float | None:
        return fmean(self.shown[kind]) if self.shown[kind] else None

    def billed(self, shortest_cached: int = 0) -> float:
        cached = sum(usage.repeated for usage in self.usages if usage.repeated >= shortest_cached)
        return sum(usage.sent for usage in self.usages) - cached * (1 - CACHED_PRICE)

    def bill_against(self, other: "Tally", shortest_cached: int = 0) -> str:
        if not other.billed():
            return "no cases"
        return f"{self.billed(shortest_cached) / other.billed(shortest_cached):.2f}"


def tally(make: Factory, conversations: Sequence[Sequence[Message]], budget: int) -> Tally:
    total = Tally()
    for conversation in conversations:
        last: list[Message] = []
        outgrown, uses_tools = False, any(message["role"] == "tool" for message in conversation)
        for request in requests(make(budget), conversation):
            faults = judge.faults(request.prompt, request.history, budget)
            total.prompts += 1
            total.faulty += bool(faults)
            total.faults.update(faults)
            outgrown = outgrown or judge.tokens(request.history) > budget
            if outgrown:
                if uses_tools:
                    _note_state(total, request, fits="over budget" not in faults)
                same = takewhile(lambda pair: pair[0] == pair[1], zip(last, request.prompt, strict=False))
                total.usages.append(Usage(judge.tokens(request.prompt), judge.tokens(m for m, _ in same)))
            last = request.prompt
    return total


def _note_state(total: Tally, request: Request, *, fits: bool) -> None:
    if needed := _ids_needed(request):
        text = judge.text(request.prompt)
        total.shown["ids"].append(fits and all(value in text for value in needed))
    if len(total.usages) % _STATE_EVERY == 0:
        for kind, found in agent_state.kept(request.history, request.prompt).items():
            total.shown[kind] += [fits and each for each in found]


def _ids_needed(request: Request) -> set[str]:
    """The ids in the reply's arguments that only the conversation could have supplied."""
    arguments = [json.loads(call["function"]["arguments"]) for call in request.reply.get("tool_calls") or ()]
    known = judge.text(request.history)
    given = judge.text(message for message in request.history if message["role"] == "system")
    return {
        text for text in _strings(arguments) if _ID.fullmatch(text) and text in known and text not in given
    }


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
