"""Whether a turn stays as quick, and the data as small, as a session and its database grow."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice

from benchmarks import databases
from benchmarks.data import Data, Message
from benchmarks.memories import MODEL
from benchmarks.report import Benchmark, Block, Table
from benchmarks.suite.speed import BUDGET, texts
from shared_core import ContextWindow

# Less than lies between two compactions, so the log gets nearly the checkpoints of a chat held turn by turn.
_BATCH = 40
_NEIGHBOUR_MESSAGES = 10


@dataclass(frozen=True)
class Scale:
    short: int = 1000
    long: int = 100_000
    neighbours: int = 10_000
    turns: int = 200
    untimed: int = 20
    """Enough openings for a SQLite file to stay open between them, as in a busy server."""


FULL, SAMPLE = Scale(), Scale(long=10_000, neighbours=500, turns=50)


def chat() -> Iterator[Message]:
    roles = cycle(("user", "assistant"))
    return ({"role": role, "content": text} for role, text in zip(roles, texts(), strict=False))


def open_window(url: str) -> ContextWindow:
    return ContextWindow(max_tokens=BUDGET, model=MODEL, store=url, user_id="user", session_id="chat")


def fill(url: str, length: int, neighbours: int = 0) -> int:
    """Store a chat, with other users' sessions spread between its batches. Returns the bytes of text."""
    ours, theirs = list(islice(chat(), length)), chat()
    stored = sum(len(message["content"].encode()) for message in ours)
    starts = range(0, length, _BATCH)
    with open_window(url) as window:
        for index, start in enumerate(starts):
            window.add_many(ours[start : start + _BATCH])
            window.build(query="")
            for number in range(index, neighbours, len(starts)):
                batch = list(islice(theirs, _NEIGHBOUR_MESSAGES))
                window.for_session("chat", user_id=f"user {number}").add_many(batch)
                stored += sum(len(message["content"].encode()) for message in batch)
    return stored


def interleaved(calls: Sequence[Callable[[], object]], scale: Scale) -> list[float]:
    """The mean seconds of each call. They take turns, in shuffled order, so that load slows all alike."""
    chance, totals = random.Random(0), [0.0] * len(calls)
    for lap in range(-scale.untimed, scale.turns):
        for index in chance.sample(range(len(calls)), len(calls)):
            # The clock on the wall, because a server's work and the disk's are not this process's.
            began = time.perf_counter()
            calls[index]()
            if lap >= 0:
                totals[index] += time.perf_counter() - began
    return [total / scale.turns for total in totals]


def _turn(window: ContextWindow, coming: Iterator[Message]) -> None:
    window.add(next(coming))
    window.build().to_openai()
    window.add(next(coming))


def _request(url: str, coming: Iterator[Message]) -> None:
    with open_window(url) as window:
        _turn(window, coming)


def _looking_back(url: str, coming: Iterator[Message], scale: Scale) -> list[float]:
    chance = random.Random(0)
    with open_window(url) as window:
        compactions = window.compactions()
        calls: list[Callable[[], object]] = [
            partial(_turn, window, coming),
            lambda: window.prompt_at(chance.choice(compactions)).to_openai(),
            lambda: window.prompt_at(message=chance.randint(1, scale.long)).to_openai(),
        ]
        return interleaved(calls, scale)


def _measure(kind: databases.Databases, scale: Scale) -> tuple[list[str], list[str], list[str]]:
    shapes = ((scale.short, 0), (scale.long, 0), (scale.short, scale.neighbours))
    urls = [kind.create() for _ in shapes]
    sizes = []
    for url, shape in zip(urls, shapes, strict=True):
        text = fill(url, *shape)
        sizes.append(f"{kind.size(url) / text:.2f}")
    each = 2 * (scale.untimed + scale.turns)
    coming = list(islice(chat(), scale.long, scale.long + 2 * each))
    turns = interleaved([partial(_request, url, iter(coming)) for url in urls], scale)
    return ratios(turns), ratios(_looking_back(urls[1], iter(coming[each:]), scale)), sizes


def ratios(seconds: Sequence[float]) -> list[str]:
    return [f"{each * 1000:,.2f} ms ({each / seconds[0]:.2f}×)" for each in seconds]


def run(data: Data, scale: Scale | None = None) -> Iterator[Block]:
    scale = scale or (FULL if data.full else SAMPLE)
    turns, past, sizes = {}, {}, {}
    with databases.available() as (kinds, note):
        for kind in kinds:
            name = f"ctxwin on {kind.name}"
            turns[name], past[name], sizes[name] = _measure(kind, scale)
    short, long = f"{scale.short:,} messages", f"{scale.long:,} messages"
    shapes = [short, long, f"{short} beside {scale.neighbours:,} sessions"]
    yield Table("A turn with a new window each time, and its ratio to the first column:", shapes, turns)
    calls = ["A turn", "`prompt_at(compaction)`", "`prompt_at(message=n)`"]
    yield Table(f"Looking back from a window that stays open, at {long}:", calls, past)
    yield Table("Bytes on disk for each byte of text:", shapes, sizes)
    yield note


BENCHMARK = Benchmark(
    about="Time and disk space as SQLite and PostgreSQL fill up (needs no data)",
    run=run,
    packages=("psycopg",),
)
