"""Picks the counter for a model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from numbers import Real
from typing import Any, Literal, cast

from shared_core.counters import estimate, functions, models
from shared_core.counters.base import TokenCounter, Tool
from shared_core.counters.chat import ChatCounter
from shared_core.counters.encodings import exact_count
from shared_core.counters.functions import TextFunction
from shared_core.counters.models import UNKNOWN, Model, model_info, model_named
from shared_core.counters.tools import with_response_format
from shared_core.errors import InvalidOptionError, warn, whole_number
from shared_core.messages import SYSTEM_ROLES, MessageLike, as_messages

Api = Literal["chat", "responses"]

_MOST_WARNINGS = 256
_warned: dict[str, object] = {}


def counter_for(
    model: str | None = None, counter: TokenCounter | TextFunction | None = None, *, api: Api = "chat"
) -> TokenCounter:
    """The counter for `model`: exact for OpenAI's models, and otherwise an estimate with a margin.

    `counter` overrides it: a TokenCounter, or a function from text to a count or to tokens.
    `api` chooses between OpenAI's Chat Completions and Responses layouts.
    """
    facts = model_named(model)
    if api == "responses":
        facts = models.on_responses(facts)
    elif api != "chat":
        raise InvalidOptionError(f"api must be 'chat' or 'responses', not {api!r:.60}.")
    if counter is None and (counter := facts.counter) is None:
        if model is not None and facts.provider == UNKNOWN.provider:
            _warn_if_unknown(model)
        return _for_model(facts)
    return _given(counter, facts)


def count_tokens(
    messages: Iterable[MessageLike],
    model: str | None = None,
    tools: Sequence[Tool] = (),
    *,
    counter: TokenCounter | TextFunction | None = None,
    response_format: Any = None,
    api: Api = "chat",
) -> int:
    """Estimate the prompt tokens that a request with `messages` and `tools` is billed, with no safety margin.

    `model` picks the tokenizer and the request's layout, and `counter` replaces the tokenizer.
    `response_format` is a Pydantic class or an OpenAI-format dict. `api` is `"chat"` or, for OpenAI's
    Responses API, `"responses"`.
    """
    listed = as_messages(messages)
    chosen = counter_for(model, counter, api=api)
    system = bool(listed) and listed[0].role in SYSTEM_ROLES
    request = chosen.request(with_response_format(tools, response_format), system=system)
    return request + sum(map(chosen.message, listed))


def register_model(
    name: str,
    *,
    window: int | None = None,
    like: str | None = None,
    counter: TokenCounter | TextFunction | None = None,
    alternates: bool | None = None,
    binds_reasoning: bool | None = None,
) -> None:
    """Make the model `name`, and longer names that start with it, known in this process.

    `window` is the most tokens that a prompt may take, and `counter` counts them. Set `alternates` if user
    and assistant must take turns, and `binds_reasoning` if a thinking block is valid only while everything
    before it is unchanged. What is not given is copied from the model `like`, or else from what `name`
    matched before.
    """
    base = model_named(name) if like is None else model_info(like)
    if base is None:
        raise InvalidOptionError(
            f"like must be a known model, such as 'gpt-4o' or 'llama', not {like!r:.60}."
        )
    changes: dict[str, Any] = {}
    if window is not None:
        changes["window"] = whole_number("window", window)
    if counter is not None:
        _given(counter, base)
        changes["counter"] = counter
        if getattr(counter, "alternates", False):
            changes["alternates"] = True
    for flag, value in (("alternates", alternates), ("binds_reasoning", binds_reasoning)):
        if isinstance(value, bool):
            changes[flag] = value
        elif value is not None:
            raise InvalidOptionError(f"{flag} must be True or False, not {value!r:.60}.")
    if alternates is not None:
        changes["host_may_alternate"] = False
    models.add(name, replace(base, **changes))


def _warn_if_unknown(name: str) -> None:
    if name in _warned or len(_warned) >= _MOST_WARNINGS:
        return
    # setdefault is atomic, so of several threads that meet a name at once, one warns.
    if _warned.setdefault(name, mine := object()) is mine and model_info(name) is None:
        warn(
            f"The model {name!r:.100} is unknown, so token counts are estimates, with a margin of "
            f"{estimate.MARGIN:.0%}. For exact counts, pass its tokenizer as counter=."
        )


def _given(counter: TokenCounter | TextFunction, facts: Model) -> TokenCounter:
    if isinstance(counter, ChatCounter):
        return counter
    # From Python 3.12 on, isinstance on a protocol misses members that come from __getattr__.
    if all(hasattr(counter, member) for member in ("message", "request", "text", "name", "margin")):
        return _valid(cast(TokenCounter, counter))
    if not callable(counter):
        raise InvalidOptionError(
            "counter must be a TokenCounter (with name, margin, text, message and request) or a function "
            f"from text to a count or to tokens, not {type(counter).__name__}."
        )
    try:
        hash(counter)
    except TypeError:
        return _for_function.__wrapped__(counter, facts)
    return _for_function(counter, facts)


@lru_cache(maxsize=64)
def _for_model(model: Model) -> TokenCounter:
    family = model.family
    if family.encoding and (count := exact_count(family.encoding)):
        label, margin = family.encoding, family.margin
    else:
        label, count, margin = "estimate", estimate.estimate_tokens, max(family.margin, estimate.MARGIN)
    if family.ratio != 1:
        label = f"{label}*{family.ratio}"
        count = functions.scaled(count, family.ratio, english=family.english_ratio)
    return ChatCounter(label, count, model, margin)


@lru_cache(maxsize=32)
def _for_function(function: TextFunction, model: Model) -> TokenCounter:
    return ChatCounter(functions.label(function), functions.checked(function), model)


def _valid(counter: TokenCounter) -> TokenCounter:
    if isinstance(counter, type):
        raise InvalidOptionError(f"counter must be an instance of {counter.__name__}, not the class.")
    if not isinstance(counter.name, str) or not counter.name:
        raise InvalidOptionError(
            f"counter.name must be a string that is not empty, not {counter.name!r:.60}."
        )
    margin: object = counter.margin
    if not isinstance(margin, Real) or not 0 <= float(margin) < float("inf"):
        raise InvalidOptionError(f"counter.margin must be a number of at least 0, not {margin!r:.60}.")
    return counter
