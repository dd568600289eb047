"""Warns about a model whose provider keeps the conversation, where ctxwin cannot limit it."""

from typing import Any

from langchain_core.runnables import Runnable

from langchain_ctxwin.chain import parts_of
from shared_core.errors import warn


def check_server_history(runnable: Runnable[Any, Any]) -> None:
    if any(getattr(part, "use_previous_response_id", None) is True for part in parts_of(runnable)):
        warn(
            "With use_previous_response_id=True the provider keeps and bills the whole conversation, and "
            "the window is not sent, so max_tokens does not hold. Set it to False."
        )
