"""Estimates that learn from the usage that a provider reports.

A foreign tokenizer differs from the estimate by one factor on English, another on digits and a third on
Chinese. A Kalman filter tracks one factor for each kind of text. What it has not yet seen stays uncertain,
and the margin is that uncertainty.
"""

import string
import threading
from collections.abc import Sequence
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

from shared_core.counters.base import TokenCounter
from shared_core.messages import Message


class Correction(NamedTuple):
    """Converts a count to the expected bill. `margin` is the share by which the real bill may be higher."""

    margin: float
    scale: float = 1.0
    offset: float = 0.0
    reports: int = 0

    def expected(self, count: int) -> int:
        """The tokens that a prompt of `count` is expected to be billed."""
        return round(count * self.scale + self.offset)

    def usable(self, budget: int) -> int:
        """The highest count that is safe in `budget`."""
        return int((budget / (1 + self.margin) - self.offset) / self.scale)


class _Kind(NamedTuple):
    first_bytes: bytes
    """The bytes with which characters of this kind start in UTF-8."""
    tokens: float
    """The rough tokens for each character, used only to divide a count between the kinds."""
    doubt: float
    """The standard deviation of its factor between tokenizers."""


_KINDS = (
    _Kind((string.ascii_letters + " ").encode(), 0.21, 0.08),
    _Kind(string.digits.encode(), 0.45, 0.45),
    _Kind((string.punctuation + "\n\t").encode(), 0.6, 0.25),
    _Kind(bytes(range(0xC2, 0xE0)), 0.55, 0.5),
    _Kind(bytes(range(0xE0, 0xF5)), 1.2, 0.5),
)
_KIND_OF = bytes(next((n for n, k in enumerate(_KINDS) if b in k.first_bytes), 255) for b in range(256))
# After the kinds: tokens a message, the factor on tools, and the fixed tokens of a request, of one with
# tools, and of text that the host adds unseen.
_DOUBTS = (*(kind.doubt for kind in _KINDS), 1.5, 0.3, 15.0, 150.0, 1000.0)
_FIRST_SPREAD = tuple(
    tuple(doubt**2 * (n == m) for m in range(len(_DOUBTS))) for n, doubt in enumerate(_DOUBTS)
)
_FIXED = len(_KINDS) + 2
_DRIFT = 0.012
"""How far a factor may move between two reports, as the subject changes."""
_SIGMAS = 3
_LEAST_MARGIN = 0.02
_FRAMING = 4


class _Belief(NamedTuple):
    errors: tuple[float, ...] = (0.0,) * len(_DOUBTS)
    spread: tuple[tuple[float, ...], ...] = _FIRST_SPREAD
    surprises: tuple[float, ...] = ()
    """By what share the last few bills exceeded what the filter allowed for."""
    reports: int = 0


class Calibration:
    """Learns how one model's billed tokens differ from the counter's. It stores no text."""

    def __init__(self, margin: float, *, wary: bool) -> None:
        """If `wary`, nothing is known of the tokenizer, and the margin may exceed the counter's own."""
        self._margin, self._wary = margin, wary
        self._belief = _Belief()
        self._lock = threading.Lock()

    @property
    def informative(self) -> bool:
        """Whether `correction` can say more than the counter's own margin does."""
        return self._wary or self._belief.reports > 0

    def correction(self, messages: Sequence[Message], count: int, tools: int) -> Correction:
        """The correction for a request of `count` tokens, of which `tools` are its tool schemas."""
        belief, parts = self._belief, _parts(messages, count, tools)
        offset = _dot(parts[_FIXED:], belief.errors[_FIXED:])
        scale = min(6.0, max(0.2, 1 + _dot(parts[:_FIXED], belief.errors) / max(count, 1)))
        if not belief.reports:
            parts = parts[: len(_KINDS)]
        doubt = sqrt(max(0.0, _dot(parts, [_dot(row, parts) for row in belief.spread])))
        margin = _SIGMAS * doubt / max(count * scale + offset, 1)
        if not belief.reports:
            return Correction(max(self._margin, margin))
        margin = min(margin + _LEAST_MARGIN, 2.0 if self._wary else self._margin)
        return Correction(margin + max(belief.surprises), scale, offset, belief.reports)

    def learn(self, messages: Sequence[Message], count: int, tools: int, billed: int, *, whole: bool) -> None:
        """Learn from a request that was counted as `count` tokens and billed as `billed`.

        Unless `whole`, the bill also covers text of a steady size that is not in `messages`.
        """
        # A server that truncates, or leaves out cached tokens, reports far too few. Media follow other rules.
        if not 0.25 * count <= billed <= 6 * count + 4000 or any(message.media for message in messages):
            return
        parts = _parts(messages, count, tools, unseen=not whole)
        noise = (2 + billed * (0.004 if whole else 0.03)) ** 2
        with self._lock:
            belief = self._belief
            lever = [_dot(row, parts) for row in belief.spread]
            variance = _dot(parts, lever) + noise
            miss = billed - count - _dot(parts, belief.errors)
            surprise = min(1.0, max(0.0, abs(miss) - 2 * sqrt(variance)) / billed)
            self._belief = _Belief(
                tuple(error + by * miss / variance for error, by in zip(belief.errors, lever, strict=True)),
                tuple(
                    tuple(
                        cell - lever[n] * lever[m] / variance + _drift(n, m, parts, count)
                        for m, cell in enumerate(row)
                    )
                    for n, row in enumerate(belief.spread)
                ),
                (*belief.surprises[-7:], surprise),
                belief.reports + 1,
            )


def calibration_for(counter: TokenCounter, model: str | None) -> Calibration | None:
    """The calibration for `model`, shared by all its windows. None if `counter` is exact."""
    if not counter.margin:
        return None
    if model is None:
        return Calibration(counter.margin, wary=False)
    return _shared(counter.name, model.lower(), counter.margin)


@lru_cache(maxsize=256)
def _shared(counter: str, _model: str, margin: float) -> Calibration:
    return Calibration(margin, wary=counter.startswith("estimate"))


def _drift(n: int, m: int, parts: Sequence[float], count: int) -> float:
    return _DRIFT**2 if n == m < len(_KINDS) and parts[n] > count / 50 else 0.0


def _parts(messages: Sequence[Message], count: int, tools: int, *, unseen: bool = False) -> list[float]:
    texts = [m.text for m in messages] + [call.arguments for m in messages for call in m.tool_calls]
    kinds = "".join(texts).encode("utf-8", "replace").translate(_KIND_OF)
    sizes = [kinds.count(n) * kind.tokens for n, kind in enumerate(_KINDS)]
    share = max(0, count - tools - _FRAMING * len(messages)) / (sum(sizes) or 1)
    return [*(size * share for size in sizes), len(messages), tools, 1, tools > 0, unseen]


def _dot(left: Sequence[float], right: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(left, right, strict=False))
