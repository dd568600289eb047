"""What a turn costs when the log lives in the user's own SQL history, against a store of ctxwin's."""

import gc
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.data import Data
from benchmarks.memories import MODEL
from benchmarks.report import Benchmark, Block, Table
from benchmarks.suite.speed import BUDGET, texts
from benchmarks.suite.storage import Scale, interleaved, ratios

LENGTHS = (100, 1000, 10_000)
TURNS = Scale(turns=10, untimed=2)
"""Few, because each turn lengthens the history that is being timed."""

_ROWS = (
    "ctxwin on SQLite",
    "ctxwin on SQLite, opened for each turn",
    "`SQLChatMessageHistory` alone, read whole",
    "ctxwin over it",
    "ctxwin over it, opened for each turn",
    "ctxwin over it, opened for each turn, with a SQLite sidecar",
)


def _exchanges() -> Iterator[list[Any]]:
    from langchain_core.messages import AIMessage, HumanMessage

    coming = texts()
    return ([HumanMessage(question), AIMessage(next(coming))] for question in coming)


def _turn(history: Any, coming: Iterator[list[Any]]) -> list[Any]:
    sent: list[Any] = history.messages
    history.add_messages(next(coming))
    return sent


def _request(make: Callable[[], Any], coming: Iterator[list[Any]]) -> None:
    with closing(make()) as history:
        _turn(history, coming)


def _measure(sql_history: Callable[..., Any], length: int, scale: Scale) -> list[float]:
    from langchain_ctxwin import ContextWindowHistory

    exchanges = _exchanges()
    past = [message for pair in islice(exchanges, length // 2) for message in pair]
    coming = list(islice(exchanges, scale.untimed + scale.turns))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def theirs(name: str) -> Any:
            history = sql_history(f"{name} {length}", connection=f"sqlite:///{folder / name}.db")
            stack.callback(history.engine.dispose)
            history.add_messages(past)
            return history

        def ours(store: Any, **options: Any) -> Callable[[], Any]:
            make = partial(ContextWindowHistory, max_tokens=BUDGET, model=MODEL, store=store, **options)
            if isinstance(store, Path):
                with closing(make()) as history:
                    history.add_messages(past)
            return make

        calls: list[Callable[[Any], object]] = [
            partial(_turn, stack.enter_context(closing(ours(folder / "kept.db")()))),
            partial(_request, ours(folder / "opened.db")),
            partial(_turn, theirs("alone")),
            partial(_turn, stack.enter_context(closing(ours(theirs("over"))()))),
            partial(_request, ours(theirs("each"))),
            partial(_request, ours(theirs("beside"), sidecar=folder / "sidecar.db")),
        ]
        # A full collection of all that the process holds takes longer than a turn, and would hit one row.
        gc.collect()
        gc.freeze()
        stack.callback(gc.unfreeze)
        return interleaved([partial(call, iter(coming)) for call in calls], scale)


def run(_: Data, lengths: tuple[int, ...] = LENGTHS, scale: Scale = TURNS) -> Iterator[Block]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=DeprecationWarning)
        warnings.filterwarnings("ignore", category=PendingDeprecationWarning)
        try:
            from langchain_community.chat_message_histories.sql import SQLChatMessageHistory
        except ImportError:
            columns = []
        else:
            columns = [ratios(_measure(SQLChatMessageHistory, length, scale)) for length in lengths]
    if not columns:
        yield "Skipped, because `langchain-community` is not installed."
        return
    yield Table(
        "A turn through LangChain's history interface, and its ratio to the first row:",
        [f"{length:,} messages" for length in lengths],
        dict(zip(_ROWS, zip(*columns, strict=True), strict=True)),
    )


BENCHMARK = Benchmark(
    about="The time of a turn over your own SQL history, against a native store (needs no data)",
    run=run,
    packages=("langchain-community", "sqlalchemy"),
)
