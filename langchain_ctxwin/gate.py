"""Wraps each model in a chain, so that its request is fitted once the whole of it is known."""

from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import ConfigurableFieldSpec, Runnable, RunnableConfig, ensure_config
from langchain_core.runnables.configurable import DynamicRunnable

from langchain_ctxwin.chain import Step, with_parts
from langchain_ctxwin.request import Request
from langchain_ctxwin.turn import TURN, Turn
from langchain_ctxwin.watch import FITTED
from shared_core.runtime.threads import off_loop


def with_gates(step: Step) -> Step:
    """A copy of `step` with a gate around each model, fallbacks and alternatives included."""
    if isinstance(step, BaseLanguageModel):
        return _Gate(step)
    if isinstance(step, DynamicRunnable):
        return _Chosen.model_construct(default=step)
    return with_parts(step, with_gates)


class _Chosen(DynamicRunnable[Any, Any]):
    """A configurable step, whose model is known only with the call's config."""

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return self.default.config_specs

    def _prepare(self, config: RunnableConfig | None = None) -> tuple[Step, RunnableConfig]:
        assert isinstance(self.default, DynamicRunnable)
        chosen, config = self.default.prepare(config)
        return with_gates(chosen), config


class _Gate(Runnable[Any, Any]):
    """It has no run of its own, so traces and events show the model alone."""

    def __init__(self, model: BaseLanguageModel[Any]) -> None:
        self.name, self._model = model.get_name(), model

    @property
    def InputType(self) -> Any:
        return self._model.InputType

    @property
    def OutputType(self) -> Any:
        return self._model.OutputType

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        request, config = self._request(input, config, kwargs)
        while True:
            fitted = request.fitted()
            with request.attempt():
                return self._model.invoke(fitted, config, **kwargs)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        request, config = self._request(input, config, kwargs)
        while True:
            fitted = await off_loop(request.fitted)
            with request.attempt():
                return await self._model.ainvoke(fitted, config, **kwargs)

    def stream(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Iterator[Any]:
        request, config = self._request(input, config, kwargs)
        while True:
            fitted = request.fitted()
            with request.attempt():
                for chunk in self._model.stream(fitted, config, **kwargs):
                    request.repeatable = False
                    yield chunk
                return

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Any]:
        request, config = self._request(input, config, kwargs)
        while True:
            fitted = await off_loop(request.fitted)
            with request.attempt():
                async for chunk in self._model.astream(fitted, config, **kwargs):
                    request.repeatable = False
                    yield chunk
                return

    def _request(
        self, input: Any, config: RunnableConfig | None, arguments: Mapping[str, Any]
    ) -> tuple[Request, RunnableConfig]:
        config = ensure_config(config)
        turn: Turn = config["configurable"][TURN]
        marked: RunnableConfig = {**config, "metadata": {**config["metadata"], FITTED: True}}
        return Request(turn, self._model, input, arguments, config), marked
