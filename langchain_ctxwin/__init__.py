"""ctxwin for LangChain: conversation memory that keeps each prompt within a token budget.

Use `with_memory` for a chain, `ContextWindowMiddleware` for an agent, or `fit_messages` for a list of
messages that you keep yourself.
"""

from importlib import import_module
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
    Guard,
    HybridPolicy,
    InvalidMessageError,
    InvalidOptionError,
    NotesError,
    NotesFolder,
    Priority,
    SlidingWindow,
    StoreError,
    SummaryPolicy,
    TaskPolicy,
    TieredPolicy,
    TokenBudget,
    WeightedVote,
)

if TYPE_CHECKING:
    from langchain_ctxwin.classic import ContextWindowChainMemory as ContextWindowChainMemory
    from langchain_ctxwin.history import ContextWindowHistory
    from langchain_ctxwin.middleware import ContextWindowMiddleware as ContextWindowMiddleware

__all__ = [
    "BudgetError",
    "BufferPolicy",
    "ContextWindowHistory",
    "CtxwinError",
    "CtxwinWarning",
    "Guard",
    "HybridPolicy",
    "InvalidMessageError",
    "InvalidOptionError",
    "MemoryRunnable",
    "NotesError",
    "NotesFolder",
    "Priority",
    "SlidingWindow",
    "StoreError",
    "SummaryPolicy",
    "TaskPolicy",
    "TieredPolicy",
    "TokenBudget",
    "WeightedVote",
    "fit_messages",
    "history_tools",
    "with_memory",
]


# Each needs a package or a deprecated base class that the rest must work without. The two that need a
# package are not in __all__, for the sake of a star import.
_LAZY = {
    "ContextWindowChainMemory": "classic",
    "ContextWindowHistory": "history",
    "ContextWindowMiddleware": "middleware",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
