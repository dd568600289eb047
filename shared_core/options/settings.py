"""The options that a window and every adapter take, and their checked form."""

import difflib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Literal, TypedDict

from shared_core.counters import counter_for, window_of
from shared_core.counters.base import TokenCounter
from shared_core.counters.calibration import Calibration, calibration_for
from shared_core.counters.models import model_named
from shared_core.embeddings import Embedder, embedder_for
from shared_core.errors import InvalidOptionError, fraction, whole_number
from shared_core.messages import ORIGIN, Message
from shared_core.notes import NotesFolder
from shared_core.options.limits import MessageLimits, message_limits
from shared_core.options.rules import Classifier, Rulebook, rulebook_for
from shared_core.options.tool_results import Treatment, checked_treatments
from shared_core.policies import Policy, default_tokens, policy_for
from shared_core.policies.counts import Counts, with_strategy
from shared_core.records import Entry, SessionKey
from shared_core.runtime.monitor import Event
from shared_core.stores.base import Store
from shared_core.strategies import Strategy, TokenBudget
from shared_core.strategies.base import checked_strategy, target_of
from shared_core.strategies.steps import counted
from shared_core.summarizers import Summarizer, summarizer_for

DEFAULT_WINDOW = 128_000
REPLY_TOKENS = 4096


class WindowOptions(TypedDict, total=False):
    """The keywords of `ContextWindow` and of every adapter."""

    max_tokens: int | float | None
    """The most that a prompt may take; a float is a share of the model's window. Default: it less 4,096."""
    reserved_tokens: int
    """Taken off that, for what ctxwin cannot see: a reply, or text that the host adds."""
    policy: str | Policy
    """A name, or a policy object. Default: `"hybrid"`."""
    strategy: Strategy | None
    """Picks what stays word for word at a compaction. Default: `TokenBudget()`."""
    rules: Mapping[str, Any] | str | os.PathLike[str] | None
    """Protected terms, whitelisted intents and expiries: a dict, or the path of a JSON file."""
    classifier: Classifier | None
    """From a message to its intent or intents, for the rules."""
    auto_compact: bool
    """If False, only `compact()` stores a compaction. Prompts still fit."""
    warn_at: float
    """The share of the budget at which the window reports that it is filling. Default: 0.8."""
    on_event: Callable[[Event], object] | None
    """Is given each compaction and warning."""
    model: str | None
    """Its name picks the counter. With none, tokens are estimated with a margin."""
    counter: TokenCounter | Callable[[str], Any] | None
    """A counter, or a function from text to a count or to tokens. It overrides `model`'s."""
    system: str | None
    """A system prompt that is counted and sent but not stored."""
    summarizer: Summarizer | Callable[[str], Any] | None
    """A function, sync or async, from prompt text to text, or a summarizer. Default: built in."""
    background: bool
    """Compact on a thread, ahead of need, so that no turn waits for the summarizer."""
    embeddings: Any
    """A function from texts to vectors, or an embedding model, to recall by meaning too."""
    tool_results: Mapping[str, Treatment] | None
    """By tool name (`"*"` for any): `"exempt"`, `"clear"`, or a cap in tokens."""
    store: Store | str | os.PathLike[str] | None
    """A SQLite path, a `postgresql://` URL or a store object. Default: in memory."""
    session_id: str
    """With `user_id`, the conversation's identity in the store. Default: `"default"`."""
    user_id: str | None
    """Whose conversation it is. Nothing crosses from one user to another."""
    long_term: bool
    """Recall from this user's other sessions too. Default: only under the task policy, with a `user_id`."""
    notes: str | os.PathLike[str] | None
    """A notes folder. Compactions write its latest summary, and the task policy reads it."""
    on_oversize: Literal["shorten", "raise"]
    """What to do if the newest user message cannot fit. Default: shorten it, with a warning."""
    alternate: bool | None
    """Make user and assistant take strict turns. Default: if the model needs it."""
    bound_reasoning: bool | None
    """Send reasoning only while all before it is unchanged. Default: if the model needs it."""
    cache_breakpoints: bool
    """Put Anthropic's `cache_control` at the end of the stable prefix."""
    max_message_bytes: int | None
    """The largest message that is taken. Default: 64 MB."""
    max_message_depth: int | None
    """The deepest nesting that is taken. Default: 100."""
    clock: Callable[[], datetime] | None
    """Gives the time. Default: the system's, in UTC."""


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
    """A checkpoint that was made under another is rebuilt."""
    auto_compact: bool
    warn_at: float
    on_event: Callable[[Event], object] | None
    counter: TokenCounter
    calibration: Calibration | None
    system: Entry | None
    summarizer: Summarizer
    background: bool
    embedder: Embedder | None
    tool_results: Mapping[str, Treatment]
    long_term: bool
    notes: Path | None
    on_oversize: str
    alternate: bool
    bound_reasoning: bool
    cache_breakpoints: bool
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
        summarizer=summarizer_for(options.get("summarizer")),
        background=bool(_typed(options, "background", bool, "True or False")),
        embedder=embedder_for(options.get("embeddings")),
        tool_results=checked_treatments(options.get("tool_results")),
        long_term=long_term,
        notes=None if options.get("notes") is None else NotesFolder(options["notes"]).root,
        on_oversize=on_oversize,
        alternate=_flag(options, "alternate", default=alternates),
        bound_reasoning=_flag(options, "bound_reasoning", default=facts.binds_reasoning),
        cache_breakpoints=_flag(options, "cache_breakpoints", default=False),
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
