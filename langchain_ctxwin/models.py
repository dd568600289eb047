"""LangChain's models in the core's options: one to size the window, one to write summaries."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config

from langchain_ctxwin.chain import parts_of
from langchain_ctxwin.convert import to_message
from shared_core import LLMSummarizer
from shared_core.counters import window_of


def core_options(options: Mapping[str, Any], chain: Runnable[Any, Any] | None = None) -> dict[str, Any]:
    """`options` with LangChain's objects translated. With no model or counter, `chain` names the model."""
    options = dict(options)
    if isinstance(options.get("model"), Runnable):
        options["model"] = _name(_model_in(options["model"]))
    elif chain is not None and options.get("model") is None and options.get("counter") is None:
        options["model"] = _known_name(_model_in(chain))
    if isinstance(options.get("summarizer"), Runnable):
        options["summarizer"] = _summarizer(options["summarizer"])
    if isinstance(options.get("system"), BaseMessage):
        options["system"] = to_message(options["system"]).text
    return options


@contextmanager
def unobserved() -> Iterator[None]:
    """Hide the running chain from models called inside, whose tokens would otherwise join its stream."""
    token = var_child_runnable_config.set(None)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


def _summarizer(runnable: Runnable[Any, Any]) -> LLMSummarizer:
    config: RunnableConfig = {"run_name": "ctxwin_summary", "tags": ["nostream"]}

    def summarize(prompt: str) -> Any:
        with unobserved():
            return _text(runnable.invoke(prompt, config))

    async def asummarize(prompt: str) -> Any:
        with unobserved():
            return _text(await runnable.ainvoke(prompt, config))

    model = _model_in(runnable)
    window = (getattr(model, "profile", None) or {}).get("max_input_tokens")
    return LLMSummarizer(summarize, max_tokens=window, model=_known_name(model), async_function=asummarize)


def _text(output: Any) -> Any:
    return to_message(output, to_store=False).text if isinstance(output, BaseMessage) else output


def _model_in(runnable: Runnable[Any, Any]) -> object:
    """The model behind bindings and retries. Of several in a chain, the last one gives the answer."""
    models = [part for part in parts_of(runnable) if isinstance(part, BaseLanguageModel)]
    return models[-1] if models else None


def _name(model: object) -> str | None:
    names = (getattr(model, field, None) for field in ("model_name", "model", "model_id"))
    return next((name for name in names if name and isinstance(name, str)), None)


def _known_name(model: object) -> str | None:
    """A name that nobody asked us to look up should cause no warning about an unknown model."""
    name = _name(model)
    return name if name and window_of(name) else None
