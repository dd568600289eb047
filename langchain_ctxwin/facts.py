"""What a LangChain model object says about itself."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable
from langchain_core.runnables.base import RunnableBindingBase

from langchain_ctxwin.chain import parts_of

_NAMES = ("model_name", "model", "model_id")
_SERVED = ("num_ctx", "n_ctx", "max_model_len", "context_window")
_REPLY = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")


class Facts(NamedTuple):
    name: str | None = None
    served: int | None = None
    """The window that a local server was told to use, whatever the model could take."""
    listed: int | None = None
    """The profile's figure. For some models it is the input limit, and for others the whole window."""
    reply: int | None = None
    """The most that a reply may take."""
    route: str = ""
    """The prefix by which the core knows how the model is reached."""


def facts_of(runnable: Runnable[Any, Any]) -> Facts:
    """Of the model behind bindings and retries. Of several in a chain, the last one gives the answer."""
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
    name = _name(bound) or _name(own)
    # The profile stays that of the object's own model when a binding names another.
    profile = getattr(model, "profile", None) if name == _name(own) else None
    return Facts(
        name,
        served=_size(bound, _SERVED) or _size(bound.get("options"), _SERVED) or _size(own, _SERVED),
        listed=_size(profile, ["max_input_tokens"]),
        reply=_size(bound, _REPLY) or _size(own, _REPLY),
        route=_route(model),
    )


def _route(model: object) -> str:
    if getattr(model, "use_responses_api", None) is True:
        return "responses/"
    return "ollama/" if "ollama" in type(model).__name__.lower() else ""


def _innermost(runnable: Runnable[Any, Any]) -> Runnable[Any, Any]:
    return list(parts_of(runnable))[-1]


def _name(fields: Mapping[str, Any]) -> str | None:
    return next((name for name in map(fields.get, _NAMES) if name and isinstance(name, str)), None)


def _size(fields: object, names: Iterable[str]) -> int | None:
    sizes = map(fields.get, names) if isinstance(fields, Mapping) else ()
    return next((size for size in sizes if type(size) is int and size > 0), None)
