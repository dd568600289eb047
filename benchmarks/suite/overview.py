"""The headline figures: what the evidence, agents and cost benchmarks measure, in one table and one plot."""

from collections.abc import Callable, Iterator, Mapping
from statistics import fmean
from typing import NamedTuple

from benchmarks.chart import Chart, Panel
from benchmarks.data import CHAT_SETS, CODING_RUNS, TAU, Data
from benchmarks.memories import HYBRID, POLICIES
from benchmarks.peers import TRIM
from benchmarks.report import Benchmark, Block, Table
from benchmarks.suite import agents, cost, evidence
from benchmarks.tally import Tally

CHAT_BUDGET, AGENT_BUDGETS = 4000, (4000, 16_000)
_STATE = ("changes", "failures", "requests")


class Row(NamedTuple):
    """Each measure by memory. One that was not measured is absent."""

    kept: dict[str, float]
    faulty: dict[str, float]
    billed: dict[str, float]


def run(data: Data) -> Iterator[Block]:
    rows = {}
    for name in evidence.question_sets(data):
        totals = cost.tallies(data, name, CHAT_BUDGET) if name in data.chat_sets() else {}
        rows[f"Chat: {name}, {CHAT_BUDGET:,}"] = _row(evidence.shares(data, name, CHAT_BUDGET), totals)
    for name, (_, budgets) in agents.run_sets(data).items():
        for budget in (budget for budget in AGENT_BUDGETS if budget in budgets):
            totals = agents.tallies(data, name, budget)
            rows[f"Agent: {name}, {budget:,}"] = _row({m: _state(t) for m, t in totals.items()}, totals)
    panels = [
        Panel("Evidence or state in the prompt\n(more is better)", {n: r.kept for n, r in rows.items()}),
        Panel("Faulty prompts\n(fewer is better)", {n: r.faulty for n, r in rows.items()}),
        Panel(
            "Bill, as a ratio to trim_messages\n(less is better)",
            {n: r.billed for n, r in rows.items()},
            True,
        ),
    ]
    yield Chart(title="ctxwin beside its peers, on every set", panels=panels, ours=HYBRID)
    yield Table(
        "ctxwin's `hybrid` policy in bold, then `trim_messages`, then the best of the other peers:",
        ["Evidence or state in the prompt", "Faulty prompts", "Bill"],
        {
            name: [_cell(row.kept, max, ".0%"), _cell(row.faulty, min, ".0%"), _cell(row.billed, min, ".2f")]
            for name, row in rows.items()
        },
        heading="Set and budget",
    )


def _state(total: Tally) -> float | None:
    shares = [share for share in map(total.share, _STATE) if share is not None]
    return fmean(shares) if shares else None


def _row(kept: Mapping[str, float | None], totals: Mapping[str, Tally]) -> Row:
    faulty = {name: total.faulty_share for name, total in totals.items()}
    billed = {name: total.billed() / totals[TRIM].billed() for name, total in totals.items() if total.usages}
    return Row(*map(_compared, (kept, faulty, billed)))


def _compared(figures: Mapping[str, float | None]) -> dict[str, float]:
    """The figures of `hybrid` and of the peers that aim to fit the budget."""
    others = {*POLICIES, cost.KEEP_ALL} - {HYBRID}
    return {name: value for name, value in figures.items() if value is not None and name not in others}


def _cell(figures: Mapping[str, float], best: Callable[[list[float]], float], form: str) -> str:
    if not figures:
        return "not measured"
    others = [value for name, value in figures.items() if name not in (HYBRID, TRIM)]
    return f"**{figures[HYBRID]:{form}}** / {figures[TRIM]:{form}} / {best(others):{form}}"


BENCHMARK = Benchmark(
    about="The headline figures of the three above, in one table and one plot",
    run=run,
    reads=[*CHAT_SETS, TAU, CODING_RUNS],
    packages=["rank-bm25", "langchain"],
)
