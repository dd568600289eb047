"""ctxwin for LangChain: every prompt fits, is valid, and nothing is lost."""

from typing import TYPE_CHECKING, Any

try:
    import langchain_core  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "langchain_core":
        raise
    raise ImportError(
        "langchain_ctxwin needs the extra ctxwin[langchain]. Install it with: pip install langchain-core"
    ) from error

from langchain_ctxwin.fit import fit_messages
from langchain_ctxwin.memory import MemoryRunnable, with_memory
from langchain_ctxwin.tools import history_tools
from shared_core import (
    BudgetError,
    BufferPolicy,
    CtxwinError,
    CtxwinWarning,
    HybridPolicy,
    InvalidMessageError,
    InvalidOptionError,
    StoreError,
    SummaryPolicy,
)

if TYPE_CHECKING:
    from langchain_ctxwin.history import ContextWindowHistory
    from langchain_ctxwin.middleware import ContextWindowMiddleware as ContextWindowMiddleware

__all__ = [
    "BudgetError",
    "BufferPolicy",
    "ContextWindowHistory",
    "CtxwinError",
    "CtxwinWarning",
    "HybridPolicy",
    "InvalidMessageError",
    "InvalidOptionError",
    "MemoryRunnable",
    "StoreError",
    "SummaryPolicy",
    "fit_messages",
    "history_tools",
    "with_memory",
]


def __getattr__(name: str) -> Any:
    # Its base class is deprecated upstream, and the rest of the package must outlive that.
    if name == "ContextWindowHistory":
        from langchain_ctxwin.history import ContextWindowHistory

        return ContextWindowHistory
    # It needs the package langchain, so it is not in __all__: a star import must work without that.
    if name == "ContextWindowMiddleware":
        from langchain_ctxwin.middleware import ContextWindowMiddleware

        return ContextWindowMiddleware
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
