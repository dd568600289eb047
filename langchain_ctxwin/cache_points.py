"""Which form of cache marker a client passes on. `ChatBedrockConverse` drops `cache_control` silently."""

import re
from typing import Any, Literal

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable

from langchain_ctxwin.chain import parts_of
from shared_core.errors import warn

_BEDROCK_ID = re.compile(r"(^|[./])anthropic\.claude")


def breakpoint_form(model: object, chain: Runnable[Any, Any] | None) -> bool | Literal["converse"]:
    """What `cache_breakpoints=True` means for the `model` option, and the `chain` that is called."""
    parts = [part for given in (model, chain) if isinstance(given, Runnable) for part in parts_of(given)]
    if clients := [part for part in parts if isinstance(part, BaseLanguageModel)]:
        return "converse" if _uses_converse(clients[-1]) else True
    # A name does not tell the client, and `ChatBedrock` refuses the other form.
    if isinstance(model, str) and _BEDROCK_ID.search(model):
        warn(
            "ChatBedrockConverse drops the markers of cache_breakpoints=True. "
            'Give the client itself as model, or set cache_breakpoints="converse".'
        )
    return True


def _uses_converse(client: object) -> bool:
    named = any(kind.__name__ == "ChatBedrockConverse" for kind in type(client).__mro__)
    return named or getattr(client, "beta_use_converse_api", None) is True
