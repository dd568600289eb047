"""How much each model in a chain may be sent."""

from collections.abc import Mapping
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable, RunnableBinding

from langchain_ctxwin.facts import Facts, facts_of
from langchain_ctxwin.models import core_options
from shared_core.hosts.whole_request import Limit
from shared_core.options.settings import settings_from
from shared_core.runtime.cache import BoundedCache

_CACHED_MODELS = 32


class Limits:
    """The token limit of each model in `chain`, under the `options` that the user gave."""

    def __init__(self, options: Mapping[str, Any], chain: Runnable[Any, Any]) -> None:
        self._options = {name: options.get(name) for name in ("model", "counter", "max_tokens")}
        self._facts = facts_of(chain)
        self.reserved: int = options.get("reserved_tokens", 0)
        self._others = BoundedCache[Facts, Limit](_CACHED_MODELS)
        self.main = _limit(core_options(self._options, chain))
        """Of the model that the window is sized for. `reserved` is part of it."""

    def of(self, model: BaseLanguageModel[Any], arguments: Mapping[str, Any]) -> Limit:
        called = RunnableBinding(bound=model, kwargs=dict(arguments)) if arguments else model
        facts = facts_of(called)
        return self.main if facts == self._facts else self._others.use(facts, lambda: self._other(called))

    def _other(self, model: Runnable[Any, Any]) -> Limit:
        own, asked = core_options({}, model), self._options["max_tokens"]
        if (most := own.get("max_tokens")) is None:
            return self.main
        if isinstance(asked, float):
            most = core_options({"max_tokens": asked}, model)["max_tokens"]
        elif asked is not None:
            most = min(most, asked)
        if own.get("model") is None or self._options["counter"] is not None:
            return Limit(most, self.main.counter, self.main.calibration)
        return _limit({**own, "max_tokens": most})


def _limit(options: Mapping[str, Any]) -> Limit:
    settings = settings_from({name: value for name, value in options.items() if value is not None})
    return Limit(settings.budget, settings.counter, settings.calibration)
