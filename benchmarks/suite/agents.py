"""Whether an agent's prompts are valid, still show what it has done and needs, and what they cost."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from benchmarks.agent_peers import MIDDLEWARES, SUMMARIZATION
from benchmarks.data import CODING_RUNS, TAU, Data, Message
from benchmarks.memories import POLICIES
from benchmarks.peers import TRIM, TRIMMERS
from benchmarks.report import Benchmark, Block, Table, percents
from benchmarks.tally import Tally, tally

TAU_BUDGETS, CODING_BUDGETS = (2000, 4000), (4000, 16_000)
_MEMORIES = {**POLICIES, **TRIMMERS, **MIDDLEWARES}
_KEPT = {
    "ids": "Next tool calls whose ids are all in view:",
    "changes": "Changes that the prompt still shows:",
    "failures": "Open failures that the prompt still shows:",
    "requests": "Requests that the prompt still shows:",
}


@cache
def run_sets(data: Data) -> dict[str, tuple[list[list[Message]], tuple[int, ...]]]:
    """Each set's runs and budgets."""
    sets = {name: (runs, CODING_BUDGETS) for name, runs in data.coding_runs().items()}
    return {"τ-bench": (airline, TAU_BUDGETS), **sets} if (airline := data.agent_runs()) else {**sets}


@cache
def tallies(data: Data, name: str, budget: int) -> dict[str, Tally]:
    """One set, replayed through each memory."""
    return {memory: tally(make, run_sets(data)[name][0], budget) for memory, make in _MEMORIES.items()}


def run(data: Data) -> Iterator[Block]:
    sets = run_sets(data)
    cases = {f"{name}, {n:,}": tallies(data, name, n) for name, (_, budgets) in sets.items() for n in budgets}
    results = {memory: [case[memory] for case in cases.values()] for memory in _MEMORIES}
    yield "Runs: " + ", ".join(f"{len(runs)} of {name}" for name, (runs, _) in sets.items()) + "."
    rows = {name: [*percents(t.faulty_share for t in row), _commonest(row)] for name, row in results.items()}
    prompts = [f"{total.prompts:,}" for total in results[TRIM]]
    yield Table(
        "Faulty prompts, by set and budget:", [*cases, "Commonest fault"], {**rows, "Cases": [*prompts, ""]}
    )
    for kind, caption in _KEPT.items():
        # What a model's summary would have kept is unknown.
        rows = {
            name + " (without its summary)" * (name == SUMMARIZATION): percents(t.share(kind) for t in row)
            for name, row in results.items()
        }
        yield Table(
            caption, list(cases), {**rows, "Cases": [f"{len(t.shown[kind]):,}" for t in results[TRIM]]}
        )
    yield Table(
        "Tokens billed, as a ratio to `trim_messages`:",
        list(cases),
        {name: list(map(Tally.bill_against, row, results[TRIM])) for name, row in results.items()},
    )


def _commonest(row: list[Tally]) -> str:
    faults = sum((total.faults for total in row), Counter[str]())
    return faults.most_common(1)[0][0] if faults else "none"


BENCHMARK = Benchmark(
    about="Faulty prompts, the state in view and the bill, in tool work",
    run=run,
    reads=[TAU, CODING_RUNS],
    packages=["langchain"],
)
