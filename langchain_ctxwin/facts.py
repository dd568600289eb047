"""Reads a LangChain model's name and token limits, and works out a budget from them."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable
from langchain_core.runnables.base import RunnableBindingBase

from langchain_ctxwin.chain import parts_of
from shared_core.counters.models import model_info, model_named
from shared_core.errors import warn
from shared_core.options.settings import REPLY_TOKENS

# Bedrock's `base_model_id` names the model behind an inference profile.
_NAMES = ("base_model_id", "model_name", "model", "model_id")
_SERVED = ("num_ctx", "n_ctx", "max_model_len", "context_window")
_REPLY = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")


class Facts(NamedTuple):
    name: str | None = None
    served: int | None = None
    """The window that a local server was told to use, whatever the model could take."""
    listed: int | None = None
    """`max_input_tokens` in the model's profile: the input limit for some, the whole window for others."""
    reply: int | None = None
    """The most that a reply may take."""
    route: str = ""
    """A prefix for the model's name that tells the core which API is used, such as `azure/`."""


def facts_of(runnable: Runnable[Any, Any]) -> Facts:
    """The name and limits of the model in `runnable`. If there are several, the last one is used."""
    parts = list(parts_of(runnable))
    models = [part for part in parts if isinstance(part, BaseLanguageModel)]
    if not models:
        return Facts()
    model = models[-1]
    bound: dict[str, Any] = {}
    for part in reversed(parts):
        if isinstance(part, RunnableBindingBase) and _innermost(part) is model:
            bound.update(part.kwargs)
    own = {field: getattr(model, field, None) for field in (*_NAMES, *_SERVED, *_REPLY)}
    own_name = _name(own) or _deployed(model)
    name = _name(bound) or own_name
    # The profile stays that of the object's own model when a binding names another.
    profile = getattr(model, "profile", None) if name == own_name else None
    return Facts(
        name,
        served=_size(bound, _SERVED) or _size(bound.get("options"), _SERVED) or _size(own, _SERVED),
        listed=_size(profile, ["max_input_tokens"]),
        reply=_size(bound, _REPLY) or _size(own, _REPLY),
        route=_route(model),
    )


def most_tokens(max_tokens: Any, name: str | None, facts: Facts) -> Any:
    """Turn a fractional or missing `max_tokens` into a number, if the model's window is known."""
    share = isinstance(max_tokens, float) and 0 < max_tokens <= 1
    if not (share or max_tokens is None):
        return max_tokens
    if facts.route == "ollama/" and not facts.served and not (facts.name or "").endswith("cloud"):
        _warn_of_ollamas_window(facts.name)
    model = model_named(name)
    window = facts.served or min(filter(None, (model.window, facts.listed)), default=None)
    if window is None:
        return max_tokens
    reply = facts.reply or 0
    if model.reply_apart and window == model.window:
        reply = 0
    elif reply > 0.9 * window:  # Such a limit is a way to say "no limit".
        reply = window // 2
    if share:
        return min(int(window * max_tokens), window - reply)
    return window - max(reply, min(REPLY_TOKENS, window // 2))


@lru_cache(maxsize=256)  # Once for each model.
def _warn_of_ollamas_window(name: str | None) -> None:
    warn(
        f"Ollama may serve {name!r:.100} with as few as 4,096 tokens, and cuts longer prompts in silence. "
        "Set num_ctx on the model, or give max_tokens as a number."
    )


def _deployed(model: object) -> str | None:
    """An Azure deployment's name is its owner's choice, so it counts only if it is a known model's."""
    name = getattr(model, "deployment_name", None)
    return name if isinstance(name, str) and name.strip() and model_info(name) else None


def _route(model: object) -> str:
    host = "azure/" if getattr(model, "azure_endpoint", None) else ""
    if getattr(model, "use_responses_api", None) is True:
        return f"{host}responses/"
    return "ollama/" if "ollama" in type(model).__name__.lower() else host


def _innermost(runnable: Runnable[Any, Any]) -> Runnable[Any, Any]:
    return list(parts_of(runnable))[-1]


def _name(fields: Mapping[str, Any]) -> str | None:
    return next((name for name in map(fields.get, _NAMES) if name and isinstance(name, str)), None)


def _size(fields: object, names: Iterable[str]) -> int | None:
    sizes = map(fields.get, names) if isinstance(fields, Mapping) else ()
    return next((size for size in sizes if type(size) is int and size > 0), None)
