"""Whether a turn stays quick for a user with many sessions, and with a new window for each request."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from benchmarks import databases
from benchmarks.data import Data, Message
from benchmarks.memories import MODEL
from benchmarks.report import Benchmark, Block, Table
from benchmarks.suite import storage
from benchmarks.suite.speed import BUDGET
from shared_core import ContextWindow, MemoryStore

_SESSION_MESSAGES = 10
_DIMENSION = 384


@dataclass(frozen=True)
class Scale:
    sessions: int = 1000
    embedded: int = 2000
    turns: int = 16


def _embed(texts: list[str]) -> list[Any]:
    """Costs next to nothing, so that no model's time hides ctxwin's."""
    words = [[zlib.crc32(word.encode()) % _DIMENSION for word in text.split()] for text in texts]
    return [np.bincount(own, minlength=_DIMENSION) for own in words]


def _ordinary(window: ContextWindow, coming: Iterator[Message]) -> None:
    window.add(next(coming))
    window.build().to_openai()
    window.add(next(coming))


def _looking_back(window: ContextWindow, coming: Iterator[Message]) -> None:
    words = " ".join(next(coming)["content"].split()[:6]).rstrip(".?!")
    window.add({"role": "user", "content": f"What did I say about {words}?"})
    window.build().to_openai()
    window.add(next(coming))


def _request(opened: Callable[[], ContextWindow], coming: Iterator[Message]) -> None:
    with opened() as window:
        _looking_back(window, coming)


def _compared(turns: list[Callable[[Iterator[Message]], None]], scale: Scale) -> list[str]:
    laps = storage.Scale(turns=scale.turns, untimed=3)
    coming = list(islice(storage.chat(), 2 * (laps.turns + laps.untimed)))
    return storage.ratios(storage.interleaved([partial(turn, iter(coming)) for turn in turns], laps))


def _long_term(opened: Callable[..., ContextWindow], scale: Scale) -> dict[str, list[str]]:
    said = list(islice(storage.chat(), scale.sessions * _SESSION_MESSAGES))
    many = [said[start : start + _SESSION_MESSAGES] for start in range(0, len(said), _SESSION_MESSAGES)]
    users = {"long": [said], "many": many, "new": many[:1]}
    with opened(long_term=True) as first:
        for user, sessions in users.items():
            for number, messages in enumerate(sessions):
                first.for_session(f"chat {number}", user).add_many(messages)
            if not first.for_session("today", user).search(said[0]["content"]):
                raise RuntimeError("The user's other sessions are out of reach.")
        return {
            kind: _compared([partial(turn, first.for_session("today", user)) for user in users], scale)
            for kind, turn in (("ordinary", _ordinary), ("looking back", _looking_back))
        }


def _embeddings(opened: Callable[..., ContextWindow], scale: Scale) -> list[str]:
    reused, renewed = (partial(opened, session_id=name, embeddings=_embed) for name in ("reused", "renewed"))
    for each in (reused, renewed):
        with each() as window:
            window.add_many(islice(storage.chat(), scale.embedded))
    with reused() as window:
        return _compared([partial(_looking_back, window), partial(_request, renewed)], scale)


def run(data: Data, scale: Scale | None = None) -> Iterator[Block]:
    scale, sessions, requests = scale or Scale(), dict[str, list[str]](), {}
    with databases.available() as (kinds, note):
        stores: dict[str, Any] = {"Memory": MemoryStore(), **{kind.name: kind.create() for kind in kinds}}
        for name, store in stores.items():
            opened = partial(ContextWindow, max_tokens=BUDGET, model=MODEL, store=store)
            sessions |= {f"{name}, {kind}": row for kind, row in _long_term(opened, scale).items()}
            requests[name] = _embeddings(opened, scale)
    title = f"A turn with `long_term=True`, after {scale.sessions * _SESSION_MESSAGES:,} messages:"
    yield Table(
        title,
        ["In one session", f"In {scale.sessions:,} sessions", f"Only the first {_SESSION_MESSAGES}"],
        sessions,
    )
    title = f"A turn with `embeddings=`, after {scale.embedded:,} messages:"
    yield Table(title, ["One window", "A new window each time"], requests)
    yield note


BENCHMARK = Benchmark(
    about="A turn for a user with many sessions, and with embeddings and a new window (needs no data)",
    run=run,
    packages=("psycopg",),
)
