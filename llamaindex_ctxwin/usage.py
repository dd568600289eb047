"""Passes an LLM's token usage to the memory that served its request, through LlamaIndex's instrumentation."""

import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.events.llm import LLMChatEndEvent, LLMChatStartEvent

from llamaindex_ctxwin.bills import billed_tokens, request_schemas
from llamaindex_ctxwin.messages import plain_text, to_messages
from shared_core import ContextWindow
from shared_core.counters.base import Tool
from shared_core.counters.models import bare_name
from shared_core.errors import logger
from shared_core.runtime.cache import BoundedCache

_OPEN_CALLS = 1024


class _Served(NamedTuple):
    """How to know the request that a window goes into. It holds no text."""

    first: "weakref.ref[ChatMessage] | None"
    marks: frozenset[int]


class Reporter:
    """Recognises the LLM request made from a memory's newest window, to report its usage to that memory."""

    def __init__(self, window: ContextWindow, models: Iterable[str]) -> None:
        self.window = window
        self._models = set(map(bare_name, models))
        self._served: _Served | None = None
        self._key = 0
        _listen()

    def serve(self, chats: Sequence[ChatMessage], question: str | None) -> None:
        marks = frozenset([*map(_mark, chats[-2:]), *([hash(question)] if question else [])])
        with _lock:
            if _by_message.get(self._key) is self:
                del _by_message[self._key]
            self._served = _Served(weakref.ref(chats[0]) if chats else None, marks)
            if chats:
                self._key = id(chats[0])
                _by_message[self._key] = self

    def holds(self, chat: ChatMessage) -> bool:
        """Whether the window starts with this very object."""
        served = self._served
        return served is not None and served.first is not None and served.first() is chat

    def is_copied_in(self, request: Sequence[ChatMessage]) -> bool:
        served = self._served
        return served is not None and bool(served.marks) and served.marks <= set(map(_mark, request))

    def claim(self, model: str) -> bool:
        """Take the request if it goes to this memory's model, or with none named, to the first seen."""
        self._models = self._models or {bare_name(model)}
        if bare_name(model) not in self._models:
            return False
        self._served = None
        return True


_lock = threading.RLock()
_by_message: "weakref.WeakValueDictionary[int, Reporter]" = weakref.WeakValueDictionary()
_last_read: "ContextVar[weakref.ref[Reporter] | None]" = ContextVar("ctxwin_last_read", default=None)
# Bounded, because a call that fails has no end event.
_open = BoundedCache[tuple[str | None, int], tuple[weakref.ref[Reporter], list[Tool]]](_OPEN_CALLS)


def note_read(reporter: Reporter | None) -> None:
    """Record which memory this thread or task has just read."""
    _last_read.set(weakref.ref(reporter) if reporter else None)


class UsageHandler(BaseEventHandler):
    @classmethod
    def class_name(cls) -> str:
        return "CtxwinUsageHandler"

    def handle(self, event: Any, **kwargs: Any) -> None:
        # A report only refines an estimate, and the reply that it came with is already paid for.
        try:
            if type(event) is LLMChatStartEvent and event.messages:
                _started(event)
            elif type(event) is LLMChatEndEvent and event.messages:
                _ended(event)
        except Exception as error:
            logger.debug("A usage report was dropped (%s).", type(error).__name__)


def _listen() -> None:
    root = get_dispatcher()
    with _lock:
        if not any(type(handler) is UsageHandler for handler in root.event_handlers):
            root.add_event_handler(UsageHandler())


def _started(event: LLMChatStartEvent) -> None:
    reporter = _server_of(event.messages)
    if reporter is None or (tools := request_schemas(event.additional_kwargs)) is None:
        return
    with _lock:
        if reporter.claim(_model(event.model_dict)):
            _open.put((event.span_id, id(event.messages[-1])), (weakref.ref(reporter), tools))


def _ended(event: LLMChatEndEvent) -> None:
    call = _open.pop((event.span_id, id(event.messages[-1])))
    if call and (reporter := call[0]()) and (billed := billed_tokens(event.response)):
        reporter.window.report_usage(to_messages(event.messages), billed, call[1])


def _server_of(request: Sequence[ChatMessage]) -> Reporter | None:
    # An agent sends the window's own objects from another task; a context engine sends copies from this one.
    for chat in request:
        if (reporter := _by_message.get(id(chat))) and reporter.holds(chat):
            return reporter
    read = _last_read.get()
    reporter = read() if read else None
    return reporter if reporter and reporter.is_copied_in(request) else None


def _mark(chat: ChatMessage) -> int:
    return hash(plain_text(chat))


def _model(described: Mapping[str, Any]) -> str:
    return str(described.get("model_name") or described.get("model") or described.get("class_name"))
