"""Whether an agent's prompts are valid, and still show the ids that its next tool call uses."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from benchmarks import judge
from benchmarks.data import TAU, Data, Message
from benchmarks.memories import POLICIES, Factory, Request, requests
from benchmarks.peers import TRIMMERS
from benchmarks.report import Benchmark, Block, Table, budget_columns, percents

BUDGETS = (2000, 3000, 4000)
_ID = re.compile(r"(?=.*\d)\S{5,40}")


@dataclass
class Tally:
    prompts: int = 0
    faulty: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    calls: int = 0
    """Tool calls that take an id from a history that has outgrown the budget."""
    served: int = 0

    @property
    def faulty_share(self) -> float | None:
        return self.faulty / self.prompts if self.prompts else None

    @property
    def served_share(self) -> float | None:
        return self.served / self.calls if self.calls else None


def tally(make: Factory, runs: Sequence[Sequence[Message]], budget: int) -> Tally:
    total = Tally()
    for conversation in runs:
        for request in requests(make(budget), conversation):
            faults = judge.faults(request.prompt, request.history, budget)
            total.prompts += 1
            total.faulty += bool(faults)
            total.faults.update(faults)
            if judge.tokens(request.history) > budget and (needed := _ids_needed(request)):
                shown = judge.text(request.prompt)
                total.calls += 1
                total.served += "over budget" not in faults and all(value in shown for value in needed)
    return total


def run(data: Data) -> Iterator[Block]:
    runs = data.agent_runs()
    memories = {**POLICIES, **TRIMMERS}
    results = {name: [tally(make, runs, budget) for budget in BUDGETS] for name, make in memories.items()}
    cases = next(iter(results.values()))  # the same for every memory
    yield Table(
        f"Faulty prompts, of {cases[0].prompts:,} in {len(runs)} runs:",
        [*budget_columns(BUDGETS), "Commonest fault"],
        {name: [*percents(t.faulty_share for t in row), _commonest(row)] for name, row in results.items()},
    )
    yield Table(
        "Next tool calls whose ids are all in view:",
        [f"{budget:,} tokens ({case.calls} calls)" for budget, case in zip(BUDGETS, cases, strict=True)],
        {name: percents(t.served_share for t in row) for name, row in results.items()},
    )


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


def _commonest(row: Sequence[Tally]) -> str:
    faults = sum((total.faults for total in row), Counter[str]())
    return faults.most_common(1)[0][0] if faults else "none"


BENCHMARK = Benchmark(about="Faulty prompts and ids in view, in tool work", run=run, needs=[TAU])
