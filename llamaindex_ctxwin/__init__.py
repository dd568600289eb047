"""ctxwin for LlamaIndex."""

from typing import TYPE_CHECKING, Any

try:
    import llama_index.core  # noqa: F401
except ModuleNotFoundError as error:
    if error.name not in ("llama_index", "llama_index.core"):
        raise
    raise ImportError(
        "llamaindex_ctxwin needs the extra ctxwin[llamaindex]. Install it with: pip install llama-index-core"
    ) from error

from llamaindex_ctxwin.llm import fitted
from llamaindex_ctxwin.memory import ContextWindowMemory
from llamaindex_ctxwin.tools import history_tools
from shared_core import (
    BudgetError,
    BufferPolicy,
    CtxwinError,
    CtxwinWarning,
    HybridPolicy,
    InvalidMessageError,
    InvalidOptionError,
    Priority,
    SlidingWindow,
    StoreError,
    SummaryPolicy,
    TokenBudget,
    WeightedVote,
)

if TYPE_CHECKING:
    from llamaindex_ctxwin.recall_block import RecallBlock as RecallBlock

__all__ = [
    "BudgetError",
    "BufferPolicy",
    "ContextWindowMemory",
    "CtxwinError",
    "CtxwinWarning",
    "HybridPolicy",
    "InvalidMessageError",
    "InvalidOptionError",
    "Priority",
    "SlidingWindow",
    "StoreError",
    "SummaryPolicy",
    "TokenBudget",
    "WeightedVote",
    "fitted",
    "history_tools",
]


# RecallBlock needs a later LlamaIndex than the rest, so it is not in __all__, for the sake of a star import.
def __getattr__(name: str) -> Any:
    if name == "RecallBlock":
        from llamaindex_ctxwin.recall_block import RecallBlock

        return RecallBlock
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
