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
    """An instrumentation event for one fitted request. Its fields are JSON data with no message text."""

    budget: int
    """The most tokens that the request could take."""
    tokens: int
    """The tokens that it is expected to be billed."""
    shares: dict[str, int]
    """The tokens of each part of the prompt."""
    summarised: list[dict[str, Any]]
    """The messages that the summary stands for, and why."""
    left_out: list[dict[str, Any]]
    """The messages that were left out, and why."""
    shortened: list[dict[str, Any]]
    """The messages that were shortened, and why."""
    recalled: list[dict[str, Any]]
    """The messages that were recalled, with their scores."""
    compaction: dict[str, Any] | None
    """The compaction that building this prompt caused, or None."""

    @classmethod
    def class_name(cls) -> str:
        """The name under which LlamaIndex serialises this class."""
        return "ContextWindowEvent"


def trace(prompt: Prompt) -> None:
    """Send a `ContextWindowEvent` for `prompt` under the current span, if any handler listens."""
    handlers = [*_dispatcher.event_handlers, *_dispatcher.parent.event_handlers]
    if any(type(handler) not in (NullEventHandler, UsageHandler) for handler in handlers):
        once(_dispatcher.name, partial(outside().run, _report, prompt))


def _report(prompt: Prompt) -> None:
    _dispatcher.event(ContextWindowEvent(**described(prompt)))
