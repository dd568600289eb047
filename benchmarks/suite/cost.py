"""The input tokens that a provider with prefix caching would bill for a chat, and its faulty prompts."""

from collections.abc import Iterator

from benchmarks.data import CHAT_SETS, Data
from benchmarks.memories import POLICIES, Factory
from benchmarks.peers import TRIM, TRIMMERS, KeepAll
from benchmarks.report import Benchmark, Block, Table, percents
from benchmarks.sample import openings
from benchmarks.tally import SHORTEST_CACHED, Tally, tally

BUDGETS = (2000, 4000, 16_000)
CHATS, TOKENS = 2, 24_000
_ALL = "Keep everything (over budget)"


def run(data: Data) -> Iterator[Block]:
    sets = {
        name: openings([chat.messages for chat in chats], data.limit(CHATS), data.limit(TOKENS))
        for name, chats in data.chat_sets().items()
    }
    memories: dict[str, Factory] = {**POLICIES, **TRIMMERS, _ALL: KeepAll}
    cases = {f"{name}, {budget:,}": (talks, budget) for name, talks in sets.items() for budget in BUDGETS}
    results = {
        label: {name: tally(make, *case) for name, make in memories.items()} for label, case in cases.items()
    }
    yield Table(
        "Tokens billed, as a ratio to `trim_messages`. "
        f"In brackets, if a prefix under {SHORTEST_CACHED:,} tokens is not cached:",
        [*memories, "Requests"],
        {
            label: [*(_ratios(total, row[TRIM]) for total in row.values()), f"{len(row[TRIM].usages):,}"]
            for label, row in results.items()
        },
        heading="Set and budget",
    )
    fitting = [name for name in memories if name != _ALL]
    yield Table(
        "Faulty prompts:",
        fitting,
        {label: percents(row[name].faulty_share for name in fitting) for label, row in results.items()},
        heading="Set and budget",
    )


def _ratios(total: Tally, baseline: Tally) -> str:
    long_only = f" ({total.bill_against(baseline, SHORTEST_CACHED)})" if baseline.usages else ""
    return total.bill_against(baseline) + long_only


BENCHMARK = Benchmark(about="Tokens billed with prefix caching, in chats", run=run, reads=CHAT_SETS)
