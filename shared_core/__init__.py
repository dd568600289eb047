"""ctxwin's framework-neutral core: the conversation is a log, and the prompt is a view of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shared_core.runtime import moved_modules

if TYPE_CHECKING:
    from shared_core.counters import (
        CharCounter,
        TemplateCounter,
        count_texts,
        count_tokens,
        model_info,
        register_model,
        token_breakdown,
    )
    from shared_core.embeddings import LocalEmbeddings
    from shared_core.engine.overflow import is_overflow
    from shared_core.errors import (
        BudgetError,
        CtxwinError,
        CtxwinWarning,
        InvalidMessageError,
        InvalidOptionError,
        StoreError,
    )
    from shared_core.messages import Message, ToolCall
    from shared_core.notes import NotesError, NotesFolder
    from shared_core.policies import BufferPolicy, HybridPolicy, SummaryPolicy, TaskPolicy, TieredPolicy
    from shared_core.prompt import Prompt
    from shared_core.prompt.stats import Stats
    from shared_core.recall import Hit
    from shared_core.records import Compaction, SummaryItem
    from shared_core.runtime.monitor import Event
    from shared_core.sessions import SessionFileError, SessionInfo, Sessions
    from shared_core.sessions.guard import Decision, Guard
    from shared_core.stores import MemoryStore, PostgresStore, SQLiteStore
    from shared_core.strategies import Priority, SlidingWindow, TokenBudget, WeightedVote
    from shared_core.strategies.steps import Step
    from shared_core.summarizers import ExtractiveSummarizer, LLMSummarizer, SummaryRequest
    from shared_core.window import ContextWindow

__all__ = [
    "BudgetError",
    "BufferPolicy",
    "CharCounter",
    "Compaction",
    "ContextWindow",
    "CtxwinError",
    "CtxwinWarning",
    "Decision",
    "Event",
    "ExtractiveSummarizer",
    "Guard",
    "Hit",
    "HybridPolicy",
    "InvalidMessageError",
    "InvalidOptionError",
    "LLMSummarizer",
    "LocalEmbeddings",
    "MemoryStore",
    "Message",
    "NotesError",
    "NotesFolder",
    "PostgresStore",
    "Priority",
    "Prompt",
    "SQLiteStore",
    "SessionFileError",
    "SessionInfo",
    "Sessions",
    "SlidingWindow",
    "Stats",
    "Step",
    "StoreError",
    "SummaryItem",
    "SummaryPolicy",
    "SummaryRequest",
    "TaskPolicy",
    "TemplateCounter",
    "TieredPolicy",
    "TokenBudget",
    "ToolCall",
    "WeightedVote",
    "count_texts",
    "count_tokens",
    "is_overflow",
    "model_info",
    "register_model",
    "token_breakdown",
]

# Imported on first use, so that the command line starts at once.
_MODULES = {
    "counters": "CharCounter TemplateCounter count_texts count_tokens"
    " model_info register_model token_breakdown",
    "embeddings": "LocalEmbeddings",
    "errors": "BudgetError CtxwinError CtxwinWarning InvalidMessageError InvalidOptionError StoreError",
    "sessions.guard": "Decision Guard",
    "messages": "Message ToolCall",
    "runtime.monitor": "Event",
    "notes": "NotesError NotesFolder",
    "engine.overflow": "is_overflow",
    "policies": "BufferPolicy HybridPolicy SummaryPolicy TaskPolicy TieredPolicy",
    "prompt": "Prompt",
    "recall": "Hit",
    "records": "Compaction SummaryItem",
    "sessions": "SessionFileError SessionInfo Sessions",
    "prompt.stats": "Stats",
    "strategies.steps": "Step",
    "stores": "MemoryStore PostgresStore SQLiteStore",
    "strategies": "Priority SlidingWindow TokenBudget WeightedVote",
    "summarizers": "ExtractiveSummarizer LLMSummarizer SummaryRequest",
    "window": "ContextWindow",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

moved_modules.install()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
