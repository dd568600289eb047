"""ctxwin's core, which needs no framework: store a conversation, and build prompts that fit a budget.

Start with `ContextWindow`. The adapters are `langchain_ctxwin` and `llamaindex_ctxwin`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shared_core.runtime import moved_modules

if TYPE_CHECKING:
    from shared_core.counters import CharCounter as CharCounter
    from shared_core.counters import TemplateCounter as TemplateCounter
    from shared_core.counters import count_texts as count_texts
    from shared_core.counters import count_tokens as count_tokens
    from shared_core.counters import model_info as model_info
    from shared_core.counters import register_model as register_model
    from shared_core.counters import token_breakdown as token_breakdown
    from shared_core.embeddings import LocalEmbeddings as LocalEmbeddings
    from shared_core.engine.overflow import is_overflow as is_overflow
    from shared_core.errors import BudgetError as BudgetError
    from shared_core.errors import CtxwinError as CtxwinError
    from shared_core.errors import CtxwinWarning as CtxwinWarning
    from shared_core.errors import InvalidMessageError as InvalidMessageError
    from shared_core.errors import InvalidOptionError as InvalidOptionError
    from shared_core.errors import StoreError as StoreError
    from shared_core.messages import Message as Message
    from shared_core.messages import ToolCall as ToolCall
    from shared_core.notes import NotesError as NotesError
    from shared_core.notes import NotesFolder as NotesFolder
    from shared_core.policies import BufferPolicy as BufferPolicy
    from shared_core.policies import HybridPolicy as HybridPolicy
    from shared_core.policies import SummaryPolicy as SummaryPolicy
    from shared_core.policies import TaskPolicy as TaskPolicy
    from shared_core.policies import TieredPolicy as TieredPolicy
    from shared_core.prompt import Prompt as Prompt
    from shared_core.prompt.stats import Stats as Stats
    from shared_core.recall import Hit as Hit
    from shared_core.records import Compaction as Compaction
    from shared_core.records import SummaryItem as SummaryItem
    from shared_core.runtime.monitor import Event as Event
    from shared_core.sessions import SessionFileError as SessionFileError
    from shared_core.sessions import SessionInfo as SessionInfo
    from shared_core.sessions import Sessions as Sessions
    from shared_core.sessions.guard import Decision as Decision
    from shared_core.sessions.guard import Guard as Guard
    from shared_core.stores import MemoryStore as MemoryStore
    from shared_core.stores import PostgresStore as PostgresStore
    from shared_core.stores import SQLiteStore as SQLiteStore
    from shared_core.strategies import Priority as Priority
    from shared_core.strategies import SlidingWindow as SlidingWindow
    from shared_core.strategies import TokenBudget as TokenBudget
    from shared_core.strategies import WeightedVote as WeightedVote
    from shared_core.strategies.steps import Step as Step
    from shared_core.summarizers import ExtractiveSummarizer as ExtractiveSummarizer
    from shared_core.summarizers import LLMSummarizer as LLMSummarizer
    from shared_core.summarizers import SummaryRequest as SummaryRequest
    from shared_core.window import ContextWindow as ContextWindow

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
if not TYPE_CHECKING:  # A type checker cannot read a computed list, and goes by the imports above.
    __all__ = sorted(_HOMES)

moved_modules.install()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
