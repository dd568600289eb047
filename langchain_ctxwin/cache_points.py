"""Chooses the form of cache marker for a model client. `ChatBedrockConverse` ignores `cache_control`."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable, RunnableWithFallbacks
from langchain_core.runnables.configurable import RunnableConfigurableAlternatives

from langchain_ctxwin.chain import parts_of
from shared_core.errors import warn

_BEDROCK_ID = re.compile(r"(^|[./])anthropic\.claude")


def breakpoint_form(model: object, chain: Runnable[Any, Any] | None) -> bool | Literal["converse"]:
    """Resolve `cache_breakpoints=True`: "converse" if every client uses Bedrock's Converse API, or True."""
    clients = list(_clients(chain)) or list(_clients(model))
    converse = list(map(_uses_converse, clients))
    if clients and all(converse):
        return "converse"
    # Other clients, `ChatBedrock` among them, refuse a cache point. A name does not tell the client.
    if any(converse):
        warn("ChatBedrockConverse gets no cache markers here: the chain's other models refuse their form.")
    elif not clients and isinstance(model, str) and _BEDROCK_ID.search(model):
        warn(
            "ChatBedrockConverse drops the markers of cache_breakpoints=True. "
            'Give the client itself as model, or set cache_breakpoints="converse".'
        )
    return True


def _clients(given: object) -> Iterator[object]:
    """The models that a prompt for `given` may reach."""
    for part in parts_of(given) if isinstance(given, Runnable) else ():
        if isinstance(part, BaseLanguageModel):
            yield part
        spares = part.fallbacks if isinstance(part, RunnableWithFallbacks) else ()
        choices = part.alternatives.values() if isinstance(part, RunnableConfigurableAlternatives) else ()
        for other in (*spares, *choices):
            yield from _clients(other)


def _uses_converse(client: object) -> bool:
    named = any(kind.__name__ == "ChatBedrockConverse" for kind in type(client).__mro__)
    return named or getattr(client, "beta_use_converse_api", None) is True
