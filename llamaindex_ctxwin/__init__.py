"""ctxwin for LlamaIndex."""

try:
    import llama_index.core  # noqa: F401
except ModuleNotFoundError as error:
    if error.name not in ("llama_index", "llama_index.core"):
        raise
    raise ImportError(
        'llamaindex_ctxwin needs llama-index-core. Install it with: pip install "ctxwin[llamaindex]"'
    ) from error

from llamaindex_ctxwin.memory import ContextWindowMemory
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

__all__ = [
    "BudgetError",
    "BufferPolicy",
    "ContextWindowMemory",
    "CtxwinError",
    "CtxwinWarning",
    "HybridPolicy",
    "InvalidMessageError",
    "InvalidOptionError",
    "StoreError",
    "SummaryPolicy",
]
