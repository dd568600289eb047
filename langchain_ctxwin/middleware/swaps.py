"""Fits a request again when another middleware swaps in a different model, such as a fallback."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from langchain.agents.middleware.types import ModelRequest
from langchain_core.runnables import Runnable

from langchain_ctxwin.facts import facts_of
from langchain_ctxwin.models import core_options
from shared_core.counters.models import window_of

Refit = Callable[[ModelRequest[Any]], ModelRequest[Any]]


def model_of(request: ModelRequest[Any]) -> Runnable[Any, Any]:
    return request.model.bind(**request.model_settings) if request.model_settings else request.model


def options_for(options: Mapping[str, Any], model: Runnable[Any, Any]) -> dict[str, Any]:
    """The core's options for `model`. A `max_tokens` above its window is replaced by its own default."""
    sized, facts = core_options(options, model), facts_of(model)
    window = facts.served or facts.listed or window_of(facts.name)
    if window and (sized.get("max_tokens") or 0) > window:
        return core_options({**options, "model": None, "max_tokens": None}, model)
    return sized


class Swappable(ModelRequest[Any]):
    """A fitted request that is fitted again if a later middleware gives it another model."""

    @classmethod
    def of(cls, request: ModelRequest[Any], refit: Refit) -> ModelRequest[Any]:
        made = cls(**{field.name: getattr(request, field.name) for field in fields(ModelRequest)})
        vars(made)["_refit"] = refit  # LangChain warns of any attribute that is set on a request.
        return made

    def override(self, **overrides: Any) -> ModelRequest[Any]:
        request = super().override(**overrides)
        if (refit := vars(self).get("_refit")) is None:  # A copy that was made without `override`.
            return request
        return Swappable.of(request if request.model is self.model else refit(request), refit)
