"""Turns a second when workers share a database, and whether all that they wrote is there afterwards."""

import multiprocessing
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice

from benchmarks import databases
from benchmarks.clients import Connect, Ctxwin, LangChainSQL, LlamaIndexMemory
from benchmarks.data import Data
from benchmarks.report import Benchmark, Block, Table
from benchmarks.suite.speed import texts

_DURABLE = "ctxwin, `durable=True`"
MEMORIES: dict[str, Connect] = {
    "ctxwin": Ctxwin,
    _DURABLE: partial(Ctxwin, durable=True),
    "LangChain SQL history and `trim_messages`": LangChainSQL,
    "LlamaIndex `Memory`": LlamaIndexMemory,
}


@dataclass(frozen=True)
class Scale:
    history: int = 1000
    processes: Sequence[int] = (1, 2, 8)
    seconds: float = 2.0


FULL, SAMPLE = Scale(), Scale(history=300, processes=(1, 4), seconds=0.5)


@dataclass
class Shift:
    """What one worker did."""

    turns: int = 0
    seconds: float = 0.0
    acknowledged: list[str] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Outcome:
    rate: float
    writes: int
    lost: int
    doubled: int
    errors: Counter[str]


def work(
    connect: Connect, url: str, session: str, worker: int, start: threading.Barrier, scale: Scale
) -> Shift:
    # The tag makes each text unique, so that reading back can tell which one is missing.
    chat = (f"{text} #{worker}-{number}" for number, text in enumerate(texts()))
    coming = islice(chat, scale.history + 400 * worker, None)
    shift = Shift()
    try:
        with closing(connect(url, session)) as client:
            client.prompt()
            question, reply = next(coming), next(coming)
            start.wait()
            began = time.perf_counter()
            while shift.seconds <= scale.seconds:
                try:
                    client.add([("user", question)])
                    shift.acknowledged.append(question)
                    client.prompt()
                    client.add([("assistant", reply)])
                    shift.acknowledged.append(reply)
                    shift.turns += 1
                except Exception as error:
                    shift.errors[type(error).__name__] += 1
                question, reply = next(coming), next(coming)
                shift.seconds = time.perf_counter() - began
    except BaseException:
        start.abort()  # or the others would wait for this worker for ever
        raise
    return shift


def trial(
    connect: Connect,
    url: str,
    sessions: Sequence[str],
    pool: Executor,
    barrier: Callable[[int], threading.Barrier],
    scale: Scale,
) -> Outcome:
    """One worker for each entry of `sessions`, all at once. Then a fresh client reads each session back."""
    history = list(islice(texts(), scale.history))
    expected = {session: Counter(history) for session in sessions}
    for session in expected:
        with closing(connect(url, session)) as client:
            client.add(list(zip(cycle(("user", "assistant")), history)))
            client.prompt()
    start = barrier(len(sessions))
    jobs = [pool.submit(work, connect, url, session, n, start, scale) for n, session in enumerate(sessions)]
    # The worker that broke the barrier knows why, so its error comes first.
    jobs_by_blame = sorted(jobs, key=lambda job: isinstance(job.exception(), threading.BrokenBarrierError))
    shifts = [job.result() for job in jobs_by_blame]
    for session, shift in zip(sessions, shifts, strict=True):
        expected[session].update(shift.acknowledged)
    lost = doubled = 0
    for session, wanted in expected.items():
        with closing(connect(url, session)) as client:
            found = Counter(client.stored())
        lost += (wanted - found).total()
        doubled += sum(copies for text, copies in (found - wanted).items() if text in wanted)
    return Outcome(
        rate=sum(shift.turns for shift in shifts) / max(shift.seconds for shift in shifts),
        writes=sum(len(shift.acknowledged) for shift in shifts),
        lost=lost,
        doubled=doubled,
        errors=sum((shift.errors for shift in shifts), Counter()),
    )


def cell(outcome: Outcome) -> str:
    faults = [f"{count:,} {name}" for name, count in outcome.errors.most_common()]
    faults += [f"{n:,} {what}" for n, what in ((outcome.lost, "lost"), (outcome.doubled, "doubled")) if n]
    return f"{outcome.rate:,.0f}" + (f" ({', '.join(faults)})" if faults else "")


def _totals(outcomes: Sequence[Outcome]) -> list[str]:
    counts = [(each.writes, each.lost, each.doubled, each.errors.total()) for each in outcomes]
    return [f"{sum(column):,}" for column in zip(*counts, strict=True)]


def run(data: Data, scale: Scale | None = None) -> Iterator[Block]:
    scale = scale or (FULL if data.full else SAMPLE)
    most = max(scale.processes)
    # A forked worker would inherit this process's connections and caches.
    context = multiprocessing.get_context("spawn")
    with (
        databases.available() as (kinds, note),
        context.Manager() as manager,
        ProcessPoolExecutor(most, context) as processes,
        ThreadPoolExecutor(most) as threads,
    ):
        crews: dict[str, tuple[list[str], Executor, Callable[[int], threading.Barrier]]] = {
            f"{n} process{'es' * (n > 1)}": ([f"chat {k}" for k in range(n)], processes, manager.Barrier)
            for n in scale.processes
        }
        crews[f"{most} processes, one session"] = (["chat"] * most, processes, manager.Barrier)
        crews[f"{most} threads, one session"] = (["chat"] * most, threads, threading.Barrier)
        columns = [*crews, "Writes", "Lost", "Doubled", "Failed turns"]
        for kind in kinds:
            outcomes: dict[str, list[Outcome]] = {
                name: [] for name in MEMORIES if name != _DURABLE or kind.name == "SQLite"
            }
            for crew in crews.values():
                for name, row in outcomes.items():
                    row.append(trial(MEMORIES[name], kind.create(), *crew, scale))
            rows = {name: [*map(cell, row), *_totals(row)] for name, row in outcomes.items()}
            yield Table(f"Turns a second on {kind.name}, after {scale.history:,} messages:", columns, rows)
        yield note


BENCHMARK = Benchmark(
    about="Turns a second and lost writes, with several workers (needs no data)",
    run=run,
    packages=("langchain-community", "sqlalchemy", "aiosqlite", "psycopg"),
)
