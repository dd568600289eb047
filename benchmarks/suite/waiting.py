"""The time of one session's async turn while many others wait for their summarizers."""

import asyncio
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.data import Data
from benchmarks.report import Benchmark, Block, Table
from shared_core import ContextWindow, Message

SESSIONS, TURNS, BUDGET = 600, 200, 600
_CHAT = [Message(("user", "assistant")[n % 2], f"The kitchen is quiet on day {n}.") for n in range(50)]


async def turn_seconds(waiting: int) -> float:
    """The median turn of a session that has the built-in summarizer."""
    begun, answered = asyncio.Semaphore(0), asyncio.Event()

    async def summarize(_: str) -> str:
        begun.release()
        await answered.wait()
        return "The kitchen was quiet."

    slow = ContextWindow(model="gpt-4o", max_tokens=BUDGET, summarizer=summarize)
    builds = []
    for number in range(waiting):
        other = slow.for_session(str(number))
        other.add_many(_CHAT)
        builds.append(asyncio.create_task(other.abuild()))
        await asyncio.wait_for(begun.acquire(), 60)
    window, seconds = ContextWindow(model="gpt-4o", max_tokens=BUDGET), []
    for number in range(TURNS):
        began = time.perf_counter()
        await window.aadd(_CHAT[number % len(_CHAT)])
        await window.abuild()
        seconds.append(time.perf_counter() - began)
    answered.set()
    await asyncio.gather(*builds)
    return median(seconds)


def run(data: Data) -> Iterator[Block]:
    asyncio.run(turn_seconds(1))  # Pays for imports and the vocabulary.
    seconds = {waiting: asyncio.run(turn_seconds(waiting)) for waiting in (0, SESSIONS)}
    yield Table(
        "One session's `aadd` and `abuild`:",
        ["Milliseconds", "Ratio"],
        {str(n): [f"{spent * 1000:.2f}", f"{spent / seconds[0]:.2f}"] for n, spent in seconds.items()},
        heading="Sessions waiting",
    )


BENCHMARK = Benchmark(about="Time an async turn while other sessions wait for a summarizer", run=run)
