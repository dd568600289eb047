"""The input tokens that a provider with prefix caching would bill for a chat, and its faulty prompts."""

from collections.abc import Iterator
from functools import cache

from benchmarks.agent_peers import MIDDLEWARES, SUMMARIZATION
from benchmarks.data import CHAT_SETS, Data
from benchmarks.memories import POLICIES, Factory
from benchmarks.peers import TRIM, TRIMMERS, KeepAll
from benchmarks.report import Benchmark, Block, Table, percents
from benchmarks.tally import SHORTEST_CACHED, Tally, tally

BUDGETS = (2000, 4000, 16_000)
KEEP_ALL = "Keep everything (over budget)"
_FITTING: dict[str, Factory] = {**POLICIES, **TRIMMERS, SUMMARIZATION: MIDDLEWARES[SUMMARIZATION]}
_MEMORIES = {**_FITTING, KEEP_ALL: KeepAll}


@cache
def tallies(data: Data, name: str, budget: int) -> dict[str, Tally]:
    """One set of chats, replayed through each memory."""
    talks = [chat.messages for chat in data.chat_sets()[name]]
    return {memory: tally(make, talks, budget) for memory, make in _MEMORIES.items()}


def run(data: Data) -> Iterator[Block]:
    results = {f"{name}, {n:,}": tallies(data, name, n) for name in data.chat_sets() for n in BUDGETS}
    yield Table(
        "Tokens billed, as a ratio to `trim_messages`. "
        f"In brackets, if a prefix under {SHORTEST_CACHED:,} tokens is not cached:",
        [*_MEMORIES, "Requests"],
        {
            label: [*(_ratios(total, row[TRIM]) for total in row.values()), f"{len(row[TRIM].usages):,}"]
            for label, row in results.items()
        },
        heading="Set and budget",
    )
    yield Table(
        "Faulty prompts:",
        list(_FITTING),
        {label: percents(row[name].faulty_share for name in _FITTING) for label, row in results.items()},
        heading="Set and budget",
    )


def _ratios(total: Tally, baseline: Tally) -> str:
    long_only = f" ({total.bill_against(baseline, SHORTEST_CACHED)})" if baseline.usages else ""
    return total.bill_against(baseline) + long_only


BENCHMARK = Benchmark(
    about="Tokens billed with prefix caching, in chats", run=run, reads=CHAT_SETS, packages=["langchain"]
)
