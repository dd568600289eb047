"""Translates LangChain models given as `model` or `summarizer` into the core's options."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig

from langchain_ctxwin._compat import unobserved
from langchain_ctxwin.cache_points import breakpoint_form
from langchain_ctxwin.convert import to_message
from langchain_ctxwin.facts import Facts, facts_of, most_tokens
from shared_core import LLMSummarizer
from shared_core.counters.models import model_info
from shared_core.policies import default_tokens


def core_options(options: Mapping[str, Any], chain: Runnable[Any, Any] | None = None) -> dict[str, Any]:
    """`options` with LangChain's objects translated. If they name no model, that of `chain` is used."""
    options, given = dict(options), options.get("model")
    if isinstance(given, Runnable):
        facts = facts_of(given)
        options["model"] = _known_name(facts) or facts.name
    else:
        facts = Facts() if chain is None else facts_of(chain)
        if given is None and options.get("counter") is None:
            options["model"] = _known_name(facts)
    if facts.name or facts.served or facts.listed:
        asked = options.get("max_tokens")
        most = most_tokens(asked, options.get("model") or facts.name, facts)
        options["max_tokens"] = (
            default_tokens(options.get("policy"), most) if asked is None and most else most
        )
    if options.get("cache_breakpoints") is True:
        options["cache_breakpoints"] = breakpoint_form(given, chain)
    if isinstance(options.get("summarizer"), Runnable):
        options["summarizer"] = _summarizer(options["summarizer"])
    if isinstance(options.get("system"), BaseMessage):
        options["system"] = to_message(options["system"]).text
    return options


def billed_name(model: str | None, chain: Runnable[Any, Any]) -> str | None:
    """The name under which `chain` reports usage for `model`. It differs for a named deployment."""
    name = facts_of(chain).name
    return name if name and not (model and model_info(name)) else model


def _summarizer(runnable: Runnable[Any, Any]) -> LLMSummarizer:
    config: RunnableConfig = {"run_name": "ctxwin_summary", "tags": ["nostream"]}

    def summarize(prompt: str) -> Any:
        with unobserved():
            return _text(runnable.invoke(prompt, config))

    async def asummarize(prompt: str) -> Any:
        with unobserved():
            return _text(await runnable.ainvoke(prompt, config))

    facts = facts_of(runnable)
    window = facts.served or facts.listed
    return LLMSummarizer(summarize, max_tokens=window, model=_known_name(facts), async_function=asummarize)


def _text(output: Any) -> Any:
    return to_message(output, to_store=False).text if isinstance(output, BaseMessage) else output


def _known_name(facts: Facts) -> str | None:
    """A name that nobody asked us to look up should cause no warning about an unknown model."""
    return facts.route + facts.name if facts.name and model_info(facts.name) else None
