"""Every policy and strategy side by side, at one budget for each kind of conversation."""

from collections.abc import Iterator
from functools import partial

from benchmarks.data import LOCOMO, TAU, Data
from benchmarks.errors import BenchmarkError
from benchmarks.memories import Ctxwin, Factory
from benchmarks.peers import TRIM, TRIMMERS
from benchmarks.report import Benchmark, Block, Table, percents
from benchmarks.sample import openings, some_chats
from benchmarks.suite.evidence import evidence_kept
from benchmarks.tally import tally
from shared_core import Priority, SlidingWindow, TokenBudget, WeightedVote
from shared_core.policies import POLICIES
from shared_core.strategies import Strategy

CHAT_BUDGET, AGENT_BUDGET = 4000, 3000
CHATS, QUESTIONS, TOKENS, RUNS = 1, 40, 10_000, 12
COUNT = 20
STRATEGIES: dict[str, Strategy] = {
    "`TokenBudget(0.8)`": TokenBudget(0.8),
    f"`SlidingWindow({COUNT})`": SlidingWindow(COUNT),
    f"`Priority({COUNT})`": Priority(COUNT),
    "`WeightedVote`": WeightedVote([SlidingWindow(COUNT // 2), Priority(COUNT)], [2, 1]),
}
UNDER = ("buffer", "hybrid")
"""The policies that do the least and the most for what a strategy drops."""


def memories() -> dict[str, Factory]:
    alone: dict[str, Factory] = {f"`{name}`": partial(Ctxwin, policy=name) for name in POLICIES}
    paired: dict[str, Factory] = {
        f"`{policy}`, {name}": partial(Ctxwin, policy=policy, strategy=strategy)
        for policy in UNDER
        for name, strategy in STRATEGIES.items()
    }
    return {**alone, **paired, TRIM: TRIMMERS[TRIM]}


def run(data: Data) -> Iterator[Block]:
    chats, compared = some_chats(data.chats(), data.limit(CHATS), data.limit(QUESTIONS)), memories()
    if not chats:
        raise BenchmarkError(f"no chat has a question with evidence. Expected {LOCOMO}.")
    talks = openings([chat.messages for chat in chats], None, data.limit(TOKENS))
    runs = openings(data.agent_runs(), data.limit(RUNS), None)
    talk = {name: tally(make, talks, CHAT_BUDGET) for name, make in compared.items()}
    work = {name: tally(make, runs, AGENT_BUDGET) for name, make in compared.items()}
    rows = {}
    for name, make in compared.items():
        evidence, values, faulty = percents(
            [evidence_kept(make, chats, CHAT_BUDGET), work[name].share("ids"), work[name].faulty_share]
        )
        chat_bill, work_bill = talk[name].bill_against(talk[TRIM]), work[name].bill_against(work[TRIM])
        rows[name] = [evidence, chat_bill, values, work_bill, faulty]
    yield Table(
        f"Chats (LoCoMo) in {CHAT_BUDGET:,} tokens, and tool work (τ-bench) in {AGENT_BUDGET:,}. "
        "Tokens billed are a ratio to `trim_messages`:",
        ["Chats: evidence kept", "Chats: billed", "Tools: values kept", "Tools: billed", "Tools: faulty"],
        rows,
    )


BENCHMARK = Benchmark(about="Every policy and strategy, side by side", run=run, needs=[LOCOMO, TAU])
