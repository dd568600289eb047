"""The time of a call in a window as large as a model's own, which is the default budget."""

import json
from collections.abc import Iterator
from itertools import count, islice
from statistics import fmean

from benchmarks import judge
from benchmarks.data import Data, Message
from benchmarks.memories import request_positions
from benchmarks.peers import BUFFER, TRIM
from benchmarks.report import Benchmark, Block, Table
from benchmarks.suite.speed import texts
from benchmarks.timed import CONTENDERS, WINDOW, against, call_seconds

BUDGETS = (128_000, 1_000_000)
CALLS, SAMPLED = 20, 2
_FILL = 1.1  # of the window
_STEPS = 4  # tool calls in a turn
_SENTENCES = 20  # of a reply or a result
_LEFT_OUT = (WINDOW, BUFFER)
"""The middleware does all that the window does, and the buffer takes quadratic time."""


def conversation(tokens: int, *, tools: bool) -> list[Message]:
    """Generated turns, up to the one that passes `tokens`."""
    sentences, ids = texts(), map(str, count())
    talk: list[Message] = []
    while tokens >= 0:
        turn: list[Message] = [{"role": "user", "content": next(sentences)}]
        for key in islice(ids, _STEPS * tools):
            function = {"name": "read_file", "arguments": json.dumps({"path": f"notes/{key}.txt"})}
            call = {"id": key, "type": "function", "function": function}
            turn.append({"role": "assistant", "content": "", "tool_calls": [call]})
            turn.append(
                {"role": "tool", "tool_call_id": key, "content": "\n".join(islice(sentences, _SENTENCES))}
            )
        turn.append({"role": "assistant", "content": " ".join(islice(sentences, _SENTENCES))})
        talk += turn
        tokens -= judge.tokens(turn)
    return talk


def run(_: Data) -> Iterator[Block]:
    for subject, tools in (("A chat", False), ("Tool work", True)):
        seconds: dict[str, list[float]] = {name: [] for name in CONTENDERS if name not in _LEFT_OUT}
        for budget in BUDGETS:
            talk = conversation(int(_FILL * budget), tools=tools)
            ends = request_positions(talk)[-CALLS - 1 :]
            for name, row in seconds.items():
                call_seconds(CONTENDERS[name], talk[:1], [1], budget, None)  # pays for imports
                first, *later = call_seconds(CONTENDERS[name], talk, ends, budget, SAMPLED)
                row += [first, fmean(later)]
        yield Table(
            f"{subject}: time a call, and its ratio to `trim_messages`:",
            [f"{budget:,} tokens, {which}" for budget in BUDGETS for which in ("first call", "later calls")],
            {name: list(map(against, row, seconds[TRIM])) for name, row in seconds.items()},
        )


BENCHMARK = Benchmark(
    about="Time a call in windows of 128,000 and 1,000,000 tokens (needs no data)",
    run=run,
    packages=["langchain"],
)
