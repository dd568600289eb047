"""The checked form of the options that a window and every adapter take."""

import difflib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from shared_core.counters import counter_for, window_of
from shared_core.counters.base import TokenCounter
from shared_core.counters.calibration import Calibration, calibration_for
from shared_core.counters.models import model_named
from shared_core.embeddings import Embedder, embedder_for
from shared_core.errors import InvalidOptionError, fraction, whole_number
from shared_core.messages import ORIGIN, Message
from shared_core.notes import NotesFolder
from shared_core.options.keywords import WindowOptions
from shared_core.options.limits import MessageLimits, message_limits
from shared_core.options.rules import Rulebook, rulebook_for
from shared_core.options.tool_effects import Effect, checked_effects
from shared_core.options.tool_results import Treatment, checked_treatments
from shared_core.policies import Policy, default_tokens, policy_for
from shared_core.policies.counts import Counts, with_strategy
from shared_core.records import Entry, SessionKey
from shared_core.runtime.monitor import Event
from shared_core.strategies import Strategy, TokenBudget
from shared_core.strategies.base import checked_strategy, target_of
from shared_core.strategies.steps import counted
from shared_core.summarizers import Summarizer, summarizer_for
from shared_core.summarizers.llm import LEAST_SHARE, LLMSummarizer

DEFAULT_WINDOW = 128_000
REPLY_TOKENS = 4096


OPTION_NAMES = frozenset(WindowOptions.__annotations__)


@dataclass(frozen=True)
class Settings:
    """The checked options that do not name a session or a store."""

    budget: int
    policy: Policy
    strategy: Strategy
    counts: Counts
    rules: Rulebook | None
    fingerprint: str
    """Identifies the options that shape a checkpoint. One with a different fingerprint is rebuilt."""
    auto_compact: bool
    warn_at: float
    on_event: Callable[[Event], object] | None
    counter: TokenCounter
    calibration: Calibration | None
    system: Entry | None
    summarizer: Summarizer
    least_summary: int
    """The fewest tokens that the summarizer needs. It also applies while the built-in one stands in."""
    background: bool
    embedder: Embedder | None
    tool_results: Mapping[str, Treatment]
    tool_effects: Mapping[str, Effect]
    long_term: bool
    notes: Path | None
    on_oversize: str
    alternate: bool
    bound_reasoning: bool
    cache_breakpoints: bool
    cache_points: bool
    """Whether cache breakpoints take the form of Bedrock's Converse API."""
    limits: MessageLimits
    clock: Callable[[], datetime]


_CALLED_ELSEWHERE = {
    "get_session_history": "store",
    "token_limit": "max_tokens",
    "max_token_limit": "max_tokens",
}


def settings_from(options: Mapping[str, Any]) -> Settings:
    for name in sorted(options.keys() - OPTION_NAMES):
        close = difflib.get_close_matches(_CALLED_ELSEWHERE.get(name, name), sorted(OPTION_NAMES), 1)
        hint = f"Did you mean {close[0]}?" if close else f"The options are {', '.join(sorted(OPTION_NAMES))}."
        raise InvalidOptionError(f"There is no option {name}. {hint}")
    model = _typed(options, "model", str, "a model's name")
    system = _typed(options, "system", str, "a string")
    strategy = TokenBudget() if options.get("strategy") is None else checked_strategy(options["strategy"])
    policy = policy_for(options.get("policy", "hybrid"), target_of(strategy))
    counts, rules = (
        with_strategy(policy.counts, strategy),
        rulebook_for(options.get("rules"), options.get("classifier")),
    )
    long_term = _flag(
        options, "long_term", default=policy.default_long_term and options.get("user_id") is not None
    )
    if long_term and not policy.recalls:
        raise InvalidOptionError(f"long_term needs a policy that recalls, such as hybrid, not {policy.name}.")
    on_oversize = options.get("on_oversize", "shorten")
    if on_oversize not in ("shorten", "raise"):
        raise InvalidOptionError(f'on_oversize must be "shorten" or "raise", not {on_oversize!r:.60}.')
    budget = _budget(options.get("max_tokens"), options.get("reserved_tokens", 0), model, policy)
    counter = counter_for(model, options.get("counter"))
    facts = model_named(model)
    alternates = facts.alternates or bool(getattr(counter, "alternates", False))
    summarizer = summarizer_for(options.get("summarizer"))
    converse = options.get("cache_breakpoints") == "converse"
    return Settings(
        budget=budget,
        policy=policy,
        strategy=strategy,
        counts=counts,
        rules=rules,
        fingerprint=f"{policy.name}:{counts.kept}:{counts.sent}:{rules and rules.fingerprint}",
        auto_compact=_flag(options, "auto_compact", default=True),
        warn_at=fraction("warn_at", options.get("warn_at", 0.8)),
        on_event=_typed(options, "on_event", Callable, "a function"),
        counter=counter,
        calibration=calibration_for(counter, model),
        system=counted(Message("system", system, metadata={ORIGIN: "system"}), counter) if system else None,
        summarizer=summarizer,
        least_summary=LEAST_SHARE if isinstance(summarizer, LLMSummarizer) else 0,
        background=bool(_typed(options, "background", bool, "True or False")),
        embedder=embedder_for(options.get("embeddings")),
        tool_results=checked_treatments(options.get("tool_results")),
        tool_effects=checked_effects(options.get("tool_effects")),
        long_term=long_term,
        notes=None if options.get("notes") is None else NotesFolder(options["notes"]).root,
        on_oversize=on_oversize,
        alternate=_flag(options, "alternate", default=alternates),
        bound_reasoning=_flag(options, "bound_reasoning", default=facts.binds_reasoning),
        cache_breakpoints=converse or _flag(options, "cache_breakpoints", default=False),
        cache_points=converse,
        limits=message_limits(options.get("max_message_bytes"), options.get("max_message_depth")),
        clock=_typed(options, "clock", Callable, "a function that returns a datetime") or _now,
    )


def session_key(session_id: object, user_id: object) -> SessionKey:
    if not isinstance(session_id, str) or not session_id:
        raise InvalidOptionError(f"session_id must be a string that is not empty, not {session_id!r:.60}.")
    if user_id is not None and (not isinstance(user_id, str) or not user_id):
        raise InvalidOptionError(f"user_id must be None or a string that is not empty, not {user_id!r:.60}.")
    return SessionKey(user_id, session_id)


def _budget(max_tokens: object, reserved_tokens: object, model: str | None, policy: Policy) -> int:
    if max_tokens is None:
        window = (window_of(model) if model else None) or DEFAULT_WINDOW
        max_tokens = default_tokens(policy, window - min(REPLY_TOKENS, window // 2))
    elif isinstance(max_tokens, float) and 0 < max_tokens <= 1:
        if not (known := window_of(model)):
            raise InvalidOptionError(
                f"max_tokens={max_tokens} is a share of the model's window, but that of {model!r:.60} is "
                "unknown. Give a number of tokens, or register the model."
            )
        max_tokens = int(known * max_tokens)
    most, reserved = (
        whole_number("max_tokens", max_tokens),
        whole_number("reserved_tokens", reserved_tokens, 0),
    )
    if reserved >= most:
        raise InvalidOptionError(f"reserved_tokens ({reserved:,}) must be below max_tokens ({most:,}).")
    return most - reserved


def _typed(options: Mapping[str, Any], name: str, kind: Any, wanted: str) -> Any:
    value = options.get(name)
    if value is not None and not isinstance(value, kind):
        raise InvalidOptionError(f"{name} must be {wanted}, not {type(value).__name__}.")
    return value


def _flag(options: Mapping[str, Any], name: str, *, default: bool) -> bool:
    value: bool | None = _typed(options, name, bool, "True, False or None")
    return default if value is None else value


def _now() -> datetime:
    return datetime.now(timezone.utc)
