"""Builds the window that an agent reads after it has answered, without paying for a summarizer call."""

from collections.abc import Mapping
from typing import Any

from shared_core import ContextWindow, Message
from shared_core.hosts import Fitter
from shared_core.hosts.request_fitter import refit
from shared_core.messages import evolve

_KEPT_OPTIONS = (
    "model",
    "tool_results",
    "tool_effects",
    "alternate",
    "on_oversize",
    "max_message_bytes",
    "max_message_depth",
)


def unpaid_fitter(window: ContextWindow, options: Mapping[str, Any], tokens: int) -> Fitter:
    """A `Fitter` for `tokens` that counts as `window` does, but calls no model and stores nothing."""
    kept = {name: options[name] for name in _KEPT_OPTIONS if name in options}
    return Fitter(max_tokens=tokens, counter=window.counter, policy="summary", **kept)


def unpaid_window(window: ContextWindow, options: Mapping[str, Any], newest: int) -> list[Message]:
    """The messages up to number `newest`, fitted without calling a model or storing anything."""
    standing = window.prompt_at(message=newest).messages
    fitter = unpaid_fitter(window, options, window.budget)
    return [evolve(m, seq=standing[m.seq - 1].seq) if m.seq else m for m in refit(fitter, standing)[1]]
