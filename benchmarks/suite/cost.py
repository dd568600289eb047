"""The input tokens that a provider with prefix caching would bill."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from benchmarks import judge
from benchmarks.data import LOCOMO, TAU, Data, Message
from benchmarks.memories import POLICIES, Factory, requests
from benchmarks.peers import TRIM, TRIMMERS, KeepAll
from benchmarks.report import Benchmark, Block, Table, budget_columns

CHAT_BUDGETS = (2000, 4000, 8000)
AGENT_BUDGETS = (2000, 3000, 4000)
CACHED_PRICE = 0.1  # of a fresh token
SHORTEST_CACHED = 1024


@dataclass(frozen=True)
class Usage:
    sent: int
    repeated: int
    """The tokens of the leading messages that the request before also led with."""


def usages(make: Factory, conversations: Sequence[Sequence[Message]], budget: int) -> Iterator[Usage]:
    """One for each request whose history has outgrown the budget."""
    for conversation in conversations:
        last: list[Message] = []
        outgrown = False
        for request in requests(make(budget), conversation):
            outgrown = outgrown or judge.tokens(request.history) > budget
            if outgrown:
                same = takewhile(lambda pair: pair[0] == pair[1], zip(last, request.prompt, strict=False))
                yield Usage(judge.tokens(request.prompt), judge.tokens(message for message, _ in same))
            last = request.prompt


def billed(used: Sequence[Usage], shortest_cached: int = 0) -> float:
    cached = sum(usage.repeated for usage in used if usage.repeated >= shortest_cached)
    return sum(usage.sent for usage in used) - cached * (1 - CACHED_PRICE)


def run(data: Data) -> Iterator[Block]:
    yield _table("Chats (LoCoMo)", [chat.messages for chat in data.chats()], CHAT_BUDGETS)
    yield _table("Tool work (τ-bench)", data.agent_runs(), AGENT_BUDGETS)


def _table(subject: str, conversations: Sequence[Sequence[Message]], budgets: Sequence[int]) -> Table:
    memories: dict[str, Factory] = {**POLICIES, **TRIMMERS, "Keep everything (over budget)": KeepAll}
    used = {
        name: [list(usages(make, conversations, budget)) for budget in budgets]
        for name, make in memories.items()
    }
    return Table(
        f"{subject}: tokens billed, as a ratio to `trim_messages`. "
        f"In brackets, if a prefix under {SHORTEST_CACHED:,} tokens is not cached:",
        budget_columns(budgets),
        {name: list(map(_ratios, row, used[TRIM])) for name, row in used.items()},
    )


def _ratios(used: Sequence[Usage], baseline: Sequence[Usage]) -> str:
    if not billed(baseline):
        return "no cases"
    any_prefix, long_only = (billed(used, least) / billed(baseline, least) for least in (0, SHORTEST_CACHED))
    return f"{any_prefix:.2f} ({long_only:.2f})"


BENCHMARK = Benchmark(about="Tokens billed with prefix caching", run=run, needs=[LOCOMO, TAU])
