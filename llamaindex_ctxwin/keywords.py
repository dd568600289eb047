"""The options of each entry point, for type checkers: the core's, widened to LlamaIndex's objects."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypedDict

from llama_index.core.base.llms.base import BaseLLM

from shared_core.options.keywords import CommonOptions, CounterLike, SessionOptions, StoreLike, SummarizerLike


class FitOptions(CommonOptions, total=False):
    model: str | BaseLLM | None
    system: str | None
    summarizer: SummarizerLike | BaseLLM | None


class MemoryOptions(FitOptions, SessionOptions, total=False):
    store: StoreLike | None


class RecallOptions(TypedDict, total=False):
    model: str | None
    counter: CounterLike | None
    embeddings: Any
    store: StoreLike | None
    user_id: str | None
    long_term: bool
    clock: Callable[[], datetime] | None


class BlockOptions(RecallOptions, total=False):
    """The options of `RecallBlock`, with the fields that every memory block has."""

    name: str
    description: str | None
    priority: int
    accept_short_term_memory: bool
