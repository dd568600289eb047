"""A coroutine that waits until it is let go, and a count of the threads that ctxwin keeps busy."""

import asyncio
import sys
import threading
import traceback
from pathlib import Path

import shared_core
from shared_core import Message

FILLER = [
    message
    for n in range(60)
    for message in (Message("user", "OK, thanks."), Message("assistant", f"The kitchen is quiet on day {n}."))
]
_SOURCE = str(Path(shared_core.__file__).parent)
_PATIENCE = 60


class Gate:
    def __init__(self, answer=lambda _: "The kitchen was quiet."):
        self.asked, self.cancelled = [], 0
        self._answer, self._opened = answer, asyncio.Event()

    async def __call__(self, given):
        self.asked.append(given)
        try:
            await self._opened.wait()
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        return self._answer(given)

    def open(self):
        self._opened.set()

    async def reached(self, times):
        await until(lambda: len(self.asked) >= times)


async def until(condition):
    async def poll():
        while not condition():
            await asyncio.sleep(0.005)

    await asyncio.wait_for(poll(), _PATIENCE)


def busy_threads():
    """The other threads that are inside ctxwin's code."""
    return sum(
        any(frame.f_code.co_filename.startswith(_SOURCE) for frame, _ in traceback.walk_stack(top))
        for thread, top in sys._current_frames().items()
        if thread != threading.get_ident()
    )


def free_while_waiting(start, *answer, distinct=True):
    """Check that `start(gate)` holds no thread while the gate is shut, and asks it nothing twice."""

    async def main():
        gate = Gate(*answer)
        task = asyncio.ensure_future(start(gate))
        await until(lambda: gate.asked or task.done())
        try:
            await until(lambda: not busy_threads())
            assert not task.done(), task.result()
        finally:
            gate.open()
        await task
        assert not distinct or len(set(map(repr, gate.asked))) == len(gate.asked)

    asyncio.run(main())
