"""Picks the counter for a model."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from numbers import Real

from shared_core.counters import estimate, functions
from shared_core.counters.base import TokenCounter, Tool
from shared_core.counters.chat import ChatCounter
from shared_core.counters.encodings import exact_count
from shared_core.counters.functions import TextFunction
from shared_core.counters.models import UNKNOWN, Model, model_named
from shared_core.errors import InvalidOptionError, warn
from shared_core.messages import SYSTEM_ROLES, MessageLike, as_messages

_warned: dict[str, object] = {}


def counter_for(model: str | None = None, counter: TokenCounter | TextFunction | None = None) -> TokenCounter:
    """The counter for `model`: exact for OpenAI's models, and otherwise an estimate with a margin.

    `counter` overrides it: a TokenCounter, or a function from text to a count or to tokens.
    """
    if counter is None and (model is None or type(model) is str):
        return _for_name(model)
    facts = model_named(model)
    if counter is None:
        return _for_name("".join(model or ""))
    if isinstance(counter, ChatCounter):
        return counter
    # Cheaper than isinstance on a protocol, which functions would otherwise pay on each request.
    if hasattr(counter, "message") and isinstance(counter, TokenCounter):
        return _valid(counter)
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


def count_tokens(
    messages: Iterable[MessageLike],
    model: str | None = None,
    tools: Sequence[Tool] = (),
    *,
    counter: TokenCounter | TextFunction | None = None,
) -> int:
    """The best estimate of the prompt tokens that this request is billed, with no safety margin."""
    listed = as_messages(messages)
    chosen = counter_for(model, counter)
    system = bool(listed) and listed[0].role in SYSTEM_ROLES
    return chosen.request(tools, system=system) + sum(map(chosen.message, listed))


@lru_cache(maxsize=256)
def _for_name(name: str | None) -> TokenCounter:
    model = model_named(name)
    # setdefault is atomic, so of several threads that meet a name at once, one warns.
    if name is not None and model is UNKNOWN and _warned.setdefault(name, mine := object()) is mine:
        warn(
            f"The model {name!r:.100} is unknown, so token counts are estimates, with a margin of "
            f"{estimate.MARGIN:.0%}. For exact counts, pass its tokenizer as counter=."
        )
    return _for_model(model)


@lru_cache(maxsize=64)
def _for_model(model: Model) -> TokenCounter:
    encoding = model.family.encoding
    if encoding and (count := exact_count(encoding)):
        return ChatCounter(encoding, count, model)
    return ChatCounter("estimate", estimate.estimate_tokens, model, estimate.MARGIN)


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
