"""ctxwin for LlamaIndex: conversation memory that keeps each prompt within a token budget.

Use `ContextWindowMemory` in place of `ChatMemoryBuffer`, and `fitted` to bound an agent's tool loop.
"""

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
from llamaindex_ctxwin.recall_block import RecallBlock
from llamaindex_ctxwin.tools import history_tools
from llamaindex_ctxwin.tracing import ContextWindowEvent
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

__all__ = [
    "BudgetError",
    "BufferPolicy",
    "ContextWindowEvent",
    "ContextWindowMemory",
    "CtxwinError",
    "CtxwinWarning",
    "Guard",
    "HybridPolicy",
    "InvalidMessageError",
    "InvalidOptionError",
    "NotesError",
    "NotesFolder",
    "Priority",
    "RecallBlock",
    "SlidingWindow",
    "StoreError",
    "SummaryPolicy",
    "TaskPolicy",
    "TieredPolicy",
    "TokenBudget",
    "WeightedVote",
    "fitted",
    "history_tools",
]
