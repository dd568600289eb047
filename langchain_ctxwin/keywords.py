"""The options of each entry point, for type checkers: the core's, widened to LangChain's objects."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from uuid import UUID

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable

from shared_core.options.keywords import CommonOptions, SessionOptions, StoreLike, SummarizerLike

if TYPE_CHECKING:
    from langchain_ctxwin._compat import BaseChatMessageHistory


class FitOptions(CommonOptions, total=False):
    model: str | Runnable[Any, Any] | None
    system: str | BaseMessage | None
    summarizer: SummarizerLike | Runnable[Any, Any] | None


class MiddlewareOptions(FitOptions, SessionOptions, total=False):
    store: StoreLike | None


class _StoreOptions(FitOptions, total=False):
    store: "StoreLike | BaseChatMessageHistory | Callable[..., Any] | None"
    """Also a chat history, or a function that gives one for each session."""
    sidecar: StoreLike | None
    """Where ctxwin's own data goes, if `store` is a chat history."""


class HistoryOptions(_StoreOptions, SessionOptions, total=False):
    pass


class RunnableOptions(_StoreOptions, total=False):
    session_id: str | int | UUID | None
    user_id: str | int | UUID | None
    long_term: bool
