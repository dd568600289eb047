"""The time of a memory's work for each model call, on real chats and real agents' runs."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from benchmarks.data import CHAT_SETS, CODING_RUNS, Data, Message
from benchmarks.memories import request_positions
from benchmarks.peers import TRIM
from benchmarks.report import Benchmark, Block, Table
from benchmarks.sample import openings
from benchmarks.timed import CONTENDERS, Contender, against, call_seconds

CHAT_BUDGET, AGENT_BUDGET = 4000, 32_000
CHAT_TOKENS, RUNS, CALLS = 50_000, 2, 12
_WARM_UP = 12  # messages


def mean_seconds(
    contender: Contender, talks: Sequence[Sequence[Message]], budget: int, calls: int | None
) -> float:
    """Over all calls, so that a long conversation weighs more whether or not its calls are sampled."""
    asked = [(talk, ends) for talk in talks if (ends := request_positions(talk))]
    spent = sum(fmean(call_seconds(contender, talk, ends, budget, calls)) * len(ends) for talk, ends in asked)
    return spent / max(1, sum(len(ends) for _, ends in asked))


def run(data: Data) -> Iterator[Block]:
    chats = {
        name: openings([chat.messages for chat in own], data.limit(1), data.limit(CHAT_TOKENS))
        for name, own in data.chat_sets().items()
    }
    runs = {name: sorted(own, key=len)[::-1][: data.limit(RUNS)] for name, own in data.coding_runs().items()}
    for subject, sets, budget in (("agents' runs", runs, AGENT_BUDGET), ("chats", chats, CHAT_BUDGET)):
        if sets:
            yield _table(subject, sets, budget, data.limit(CALLS))


def _table(subject: str, sets: dict[str, list[list[Message]]], budget: int, calls: int | None) -> Table:
    seconds = {}
    for name, contender in CONTENDERS.items():
        # Pays for imports and the vocabulary.
        mean_seconds(contender, [talk[:_WARM_UP] for talks in sets.values() for talk in talks[:1]], budget, 1)
        seconds[name] = [mean_seconds(contender, talks, budget, calls) for talks in sets.values()]
    return Table(
        f"Time a call in {subject}, at {budget:,} tokens, and its ratio to `trim_messages`:",
        list(sets),
        {name: list(map(against, row, seconds[TRIM])) for name, row in seconds.items()},
    )


BENCHMARK = Benchmark(
    about="Time a call on the real chats and runs",
    run=run,
    reads=[CODING_RUNS, *CHAT_SETS],
    packages=["langchain"],
)
