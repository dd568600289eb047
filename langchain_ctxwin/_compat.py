"""Hands a config to the calls that an async chain makes without one.

LangChain does so itself only from Python 3.11. Before that, a tool or a streaming model inside a plain
function would run unseen, and an overflow would run it again.
"""

from collections.abc import AsyncIterator, Awaitable
from typing import TypeVar

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config

T = TypeVar("T")


async def result_under(config: RunnableConfig, call: Awaitable[T]) -> T:
    token = var_child_runnable_config.set(config)
    try:
        return await call
    finally:
        var_child_runnable_config.reset(token)


async def chunks_under(config: RunnableConfig, chunks: AsyncIterator[T]) -> AsyncIterator[T]:
    """The config is set for one chunk at a time, so that it never reaches the reader's own calls."""
    while True:
        try:
            chunk = await result_under(config, anext(chunks))
        except StopAsyncIteration:
            return
        yield chunk
