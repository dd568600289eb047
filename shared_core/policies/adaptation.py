"""Measures the signals by which an adaptive tiered policy compresses more or less."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from statistics import median
from typing import Any

from shared_core.errors import warn
from shared_core.messages import Message, aware
from shared_core.runtime.threads import ask
from shared_core.text.index.words import index_words

_PRESSED, _REPEATING, _RAPID = 0.1, -0.05, -0.05
_LATEST = 6
"""The user messages that are looked at."""
_READ = 2000
_LEAST_RUNS = 3
_SAID_AGAIN = 0.6
_RAPID_SECONDS = 10
_LEAST_SECONDS = 0.5
"""Messages that come faster were imported, not typed."""


def pressure_of(signal: Callable[[], Any]) -> float | None:
    """Call the pressure function `signal`. If it fails, warn and return None."""
    try:
        value = ask("pressure", signal)
        if value is None or math.isfinite(value):
            return None if value is None else float(value)
        fault = "gave no finite number"
    except Exception as error:
        fault = f"failed with {type(error).__name__}"
    warn(f"The pressure function {fault}, so this compaction ignores it. It must return a number or None.")
    return None


def changes(asked: Sequence[Message], pressure: float | None, threshold: float) -> list[dict[str, Any]]:
    """Each adjustment to the compression, with its reason and measure. `asked` are the user's messages."""
    latest = asked[-_LATEST:]
    found: list[tuple[str, float, float]] = []
    if pressure is not None and pressure > threshold:
        found.append(("pressure", _PRESSED, pressure))
    if (overlap := _repetition(latest)) >= _SAID_AGAIN:
        found.append(("repetition", _REPEATING, overlap))
    if _LEAST_SECONDS <= (seconds := _pace(latest)) < _RAPID_SECONDS:
        found.append(("rapid", _RAPID, seconds))
    return [{"reason": why, "change": change, "measured": round(value, 3)} for why, change, value in found]


def _repetition(messages: Sequence[Message]) -> float:
    """The largest share of a message's word pairs that a later one says again."""
    runs = [set(pairwise(index_words(message.text[:_READ]))) for message in messages]
    # "Yes" and "thank you" come again without anything having been forgotten.
    long = [pairs for pairs in runs if len(pairs) >= _LEAST_RUNS]
    return max((len(first & again) / len(first) for first, again in combinations(long, 2)), default=0.0)


def _pace(messages: Sequence[Message]) -> float:
    """The usual seconds between them; 0 if they are too few to tell."""
    times = [aware(message.created_at) for message in messages if message.created_at]
    gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
    return median(gaps) if len(gaps) >= 3 else 0.0
