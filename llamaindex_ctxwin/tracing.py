"""Shows each fitted request to LlamaIndex's instrumentation, as an event."""

from functools import partial
from typing import Any

from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.event_handlers import NullEventHandler
from llama_index.core.instrumentation.events import BaseEvent

from llamaindex_ctxwin.usage import UsageHandler
from shared_core.prompt import Prompt
from shared_core.prompt.description import described
from shared_core.runtime.replay import once, outside

_dispatcher = get_dispatcher("llamaindex_ctxwin")


class ContextWindowEvent(BaseEvent):
    """One fitted request. Its fields are plain JSON data, with no message text."""

    budget: int
    tokens: int
    shares: dict[str, int]
    summarised: list[dict[str, Any]]
    left_out: list[dict[str, Any]]
    shortened: list[dict[str, Any]]
    recalled: list[dict[str, Any]]
    compaction: dict[str, Any] | None

    @classmethod
    def class_name(cls) -> str:
        return "ContextWindowEvent"


def trace(prompt: Prompt) -> None:
    """Report `prompt` under the span in progress, if anybody listens."""
    handlers = [*_dispatcher.event_handlers, *_dispatcher.parent.event_handlers]
    if any(type(handler) not in (NullEventHandler, UsageHandler) for handler in handlers):
        once(_dispatcher.name, partial(outside().run, _report, prompt))


def _report(prompt: Prompt) -> None:
    _dispatcher.event(ContextWindowEvent(**described(prompt)))
