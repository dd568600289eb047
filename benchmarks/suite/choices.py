"""Every policy and strategy side by side, at one budget for each kind of conversation."""

from collections.abc import Iterator, Sequence
from functools import partial

from benchmarks.data import LOCOMO, TAU, Data, Message
from benchmarks.errors import BenchmarkError
from benchmarks.memories import Ctxwin, Factory
from benchmarks.peers import TRIM, TRIMMERS
from benchmarks.report import Benchmark, Block, Table, percents
from benchmarks.suite.agents import tally
from benchmarks.suite.cost import billed, usages
from benchmarks.suite.evidence import evidence_kept
from shared_core import Priority, SlidingWindow, TokenBudget, WeightedVote
from shared_core.policies import POLICIES
from shared_core.strategies import Strategy

CHAT_BUDGET, AGENT_BUDGET = 4000, 3000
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
    chats, runs, compared = data.chats(), data.agent_runs(), memories()
    if not any(chat.questions for chat in chats):
        raise BenchmarkError(f"no chat has a question with evidence. Expected {LOCOMO}.")
    chat_bills = _bills(compared, [chat.messages for chat in chats], CHAT_BUDGET)
    agent_bills = _bills(compared, runs, AGENT_BUDGET)
    rows = {}
    for name, make in compared.items():
        work = tally(make, runs, AGENT_BUDGET)
        evidence, values, faulty = percents(
            [evidence_kept(make, chats, CHAT_BUDGET), work.served_share, work.faulty_share]
        )
        rows[name] = [evidence, chat_bills[name], values, agent_bills[name], faulty]
    yield Table(
        f"Chats (LoCoMo) in {CHAT_BUDGET:,} tokens, and tool work (τ-bench) in {AGENT_BUDGET:,}. "
        "Tokens billed are a ratio to `trim_messages`:",
        ["Chats: evidence kept", "Chats: billed", "Tools: values kept", "Tools: billed", "Tools: faulty"],
        rows,
    )


def _bills(compared: dict[str, Factory], talks: Sequence[Sequence[Message]], budget: int) -> dict[str, str]:
    bills = {name: billed(list(usages(make, talks, budget))) for name, make in compared.items()}
    return {name: f"{bill / bills[TRIM]:.2f}" if bills[TRIM] else "no cases" for name, bill in bills.items()}


BENCHMARK = Benchmark(about="Every policy and strategy, side by side", run=run, needs=[LOCOMO, TAU])
