"""The code that depends on the internals of LangChain and pydantic, or differs between their versions."""

from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from pydantic import BaseModel

T = TypeVar("T")

_BASES = {
    "BaseChatMessageHistory": (
        ["langchain_core.chat_history"],
        "ContextWindowHistory needs BaseChatMessageHistory, which this langchain-core lacks. "
        "Use with_memory, or install langchain-core<2.",
    ),
    "BaseMemory": (
        # Classic chains were part of LangChain itself until 1.0.
        ["langchain_classic.base_memory", "langchain_core.memory"],
        "ContextWindowChainMemory needs langchain-classic. Install it with: pip install langchain-classic",
    ),
}
"""Base classes that may be missing, so each is imported on demand: where to look, and what to say."""

if TYPE_CHECKING:
    from langchain_classic.base_memory import BaseMemory as BaseMemory
    from langchain_core.chat_history import BaseChatMessageHistory as BaseChatMessageHistory
else:

    def __getattr__(name: str) -> type:
        if name not in _BASES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        (modules, advice), cause = _BASES[name], None
        for module in modules:
            try:
                return getattr(import_module(module), name)
            except (ImportError, AttributeError) as error:
                cause = cause or error
        raise ImportError(advice) from cause


_NO_CHAIN = nullcontext()
_new = object.__new__
_set_fields, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)


def unvalidated(kind: type[T], fields: dict[str, Any], given: set[str], extra: dict[str, Any]) -> T:
    """Make a pydantic model from valid parts, uncopied. This is several times faster than `model_copy`."""
    model = _new(kind)
    _set_fields(model, fields)
    _set_given(model, given)
    _set_extra(model, extra)
    _set_private(model, None)
    return model


def running_config() -> RunnableConfig | None:
    """The config for a child of the run in progress, if there is one."""
    return var_child_runnable_config.get()


def running_checkpointer() -> tuple[Any, str]:
    """The running graph's checkpointer (or None), and the thread id that it saves under."""
    config = (running_config() or {}).get("configurable", {})
    return config.get("__pregel_checkpointer"), str(config.get("thread_id"))


def is_graph_stream(handler: object) -> bool:
    """Whether LangGraph added this callback handler, to stream its nodes' messages."""
    return type(handler).__module__.startswith("langgraph.pregel.")


def unobserved() -> AbstractContextManager[None]:
    """Hide the running chain from models called inside, whose tokens would otherwise join its stream."""
    return _NO_CHAIN if var_child_runnable_config.get() is None else _hidden()


@contextmanager
def _hidden() -> Iterator[None]:
    token = var_child_runnable_config.set(None)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


async def result_under(config: RunnableConfig, call: Awaitable[T]) -> T:
    """Await `call` with `config` as the default for the runnables that it invokes.

    LangChain does so itself only from Python 3.11. Before that, a tool or a streaming model inside a plain
    function would run unseen, and an overflow would run it again.
    """
    token = var_child_runnable_config.set(config)
    try:
        return await call
    finally:
        var_child_runnable_config.reset(token)


async def chunks_under(config: RunnableConfig, chunks: AsyncIterator[T]) -> AsyncIterator[T]:
    """Yield `chunks` with `config` set only while each is produced, so the consumer never inherits it."""
    while True:
        try:
            chunk = await result_under(config, anext(chunks))
        except StopAsyncIteration:
            return
        yield chunk
