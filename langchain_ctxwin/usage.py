"""Passes the token usage in a model's replies to the core, which corrects its estimates with it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from langchain_ctxwin.convert import to_messages
from langchain_ctxwin.schemas import request_schemas
from langchain_ctxwin.watch import Call
from shared_core import ContextWindow
from shared_core.counters.base import Tool
from shared_core.counters.models import bare_name
from shared_core.errors import logger
from shared_core.hosts import Fitter
from shared_core.messages import Message
from shared_core.providers.server_tools import ran_server_tools
from shared_core.runtime.cache import BoundedCache

_AWAITED_REPLIES = 64


def report_calls(window: ContextWindow, calls: Sequence[Call], model: str | None) -> None:
    """Report the usage of the `calls` to `model`. If `model` is None, only the last call is reported."""
    for call in calls if model else list(calls)[-1:]:
        with harmless():
            billed = billed_for(call.reply)
            if billed and same_model(model, call.model):
                tools = request_schemas(call.arguments)
                if is_countable(tools):
                    window.report_usage(to_messages(call.messages, to_store=False), billed, tools)


def report_exchange(
    window: ContextWindow, view: Sequence[Message], added: Sequence[Any], model: str | None
) -> None:
    """Report the usage of the first reply in `added`. Its prompt was `view` and what precedes it there."""
    with harmless():
        position = next((n for n, message in enumerate(added) if billed_for(message)), None)
        if position is not None and same_model(model, author_of(added[position])):
            sent = [*view, *to_messages(added[:position], to_store=False)]
            window.report_usage(sent, billed_for(added[position]), whole=False)


class Replies:
    """Matches the newest reply in a list with the prompt that was made of the messages before it."""

    def __init__(self, fitter: Fitter, model: str | None) -> None:
        self._fitter, self._model = fitter, model
        self._awaited = BoundedCache[int, tuple[Sequence[Message], Sequence[Tool]]](_AWAITED_REPLIES)

    def expect(self, messages: Sequence[Message], sent: Sequence[Message], tools: Sequence[Tool]) -> None:
        self._awaited.put(hash(tuple(messages)), (sent, tools))

    def report(self, given: Sequence[Any], messages: Sequence[Message]) -> None:
        """Report the usage of the newest reply in `given`. `messages` is the same list, converted."""
        with harmless():
            newest = next((n for n in reversed(range(len(given))) if messages[n].role == "assistant"), None)
            if newest is None or not (billed := billed_for(given[newest])):
                return
            sent, tools = self._awaited.pop(hash(tuple(messages[:newest]))) or ((), ())
            if sent and is_countable(tools) and same_model(self._model, author_of(given[newest])):
                self._fitter.report_usage(sent, billed, tools)


@contextmanager
def harmless() -> Iterator[None]:
    # A report only refines an estimate, and the reply that it came with is already paid for.
    try:
        yield
    except Exception as error:
        logger.debug("A usage report was dropped (%s).", type(error).__name__)


def billed_for(reply: object) -> int:
    """The tokens of the prompt that `reply` answers, or 0 if its bill does not tell."""
    tokens: int = (getattr(reply, "usage_metadata", None) or {}).get("input_tokens", 0)
    usage = getattr(reply, "response_metadata", {}).get("usage")
    return 0 if ran_server_tools(usage, getattr(reply, "content", None)) else tokens


def author_of(reply: Any) -> str | None:
    name: str | None = reply.response_metadata.get("model_name") or reply.response_metadata.get("model")
    return name


def is_countable(tools: Iterable[Tool]) -> bool:
    """False if `tools` has a provider's built-in tool, whose results are billed but are in no message."""
    return all(tool.get("type") in ("function", "json_schema") for tool in tools)


def same_model(ours: str | None, theirs: str | None) -> bool:
    return not ours or not theirs or bare_name(ours) == bare_name(theirs)
