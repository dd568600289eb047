"""One worker's hold on one stored session, through each memory's own interface and on its defaults."""

import asyncio
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Protocol

from benchmarks.memories import MODEL
from benchmarks.suite.speed import BUDGET
from shared_core import SQLiteStore

Said = tuple[str, str]
"""A role and a text."""


class Client(Protocol):
    def add(self, messages: Sequence[Said]) -> None: ...

    def prompt(self) -> Sequence[Any]: ...

    def stored(self) -> list[str]:
        """The text of every message in the session."""

    def close(self) -> None: ...


Connect = Callable[[str, str], Client]
"""From a database's URL and a session's id."""


class Ctxwin:
    """Through the LangChain adapter, so that it pays for a framework's messages as the peers do."""

    def __init__(self, url: str, session: str, *, durable: bool = False) -> None:
        from langchain_ctxwin import ContextWindowHistory

        store = SQLiteStore(url.removeprefix("sqlite:///"), durable=True) if durable else url
        self._history = ContextWindowHistory(max_tokens=BUDGET, model=MODEL, store=store, session_id=session)

    def add(self, messages: Sequence[Said]) -> None:
        self._history.add_messages(_for_langchain(messages))

    def prompt(self) -> Sequence[Any]:
        return self._history.messages

    def stored(self) -> list[str]:
        return [message.text for message in self._history.window.history()]

    def close(self) -> None:
        self._history.window.close()
        self._history.window.store.close()


class LangChainSQL:
    def __init__(self, url: str, session: str) -> None:
        self._history = _sql_history()(session, connection=url.replace("postgresql:", "postgresql+psycopg:"))

    def add(self, messages: Sequence[Said]) -> None:
        self._history.add_messages(_for_langchain(messages))

    def prompt(self) -> Sequence[Any]:
        from langchain_core.messages.utils import count_tokens_approximately, trim_messages

        trim: Callable[..., Sequence[Any]] = trim_messages
        everything = self._history.messages
        return trim(everything, max_tokens=BUDGET, token_counter=count_tokens_approximately, start_on="human")

    def stored(self) -> list[str]:
        return [message.content for message in self._history.messages]

    def close(self) -> None:
        self._history.engine.dispose()


class LlamaIndexMemory:
    """It keeps one event loop: off the main thread, Memory's sync methods would start one for each call."""

    def __init__(self, url: str, session: str) -> None:
        from llama_index.core.memory import Memory
        from sqlalchemy.ext.asyncio import create_async_engine

        url = url.replace("postgresql:", "postgresql+psycopg:").replace("sqlite:", "sqlite+aiosqlite:")
        self._engine = create_async_engine(url)
        self._memory = Memory.from_defaults(session, token_limit=BUDGET, async_engine=self._engine)
        self._loop = asyncio.SelectorEventLoop()

    def add(self, messages: Sequence[Said]) -> None:
        from llama_index.core.llms import ChatMessage

        batch = [ChatMessage(role=role, content=text) for role, text in messages]
        self._loop.run_until_complete(self._memory.aput_messages(batch))

    def prompt(self) -> Sequence[Any]:
        return self._loop.run_until_complete(self._memory.aget())

    def stored(self) -> list[str]:
        """Archived messages too: they are out of the prompt, but not lost."""
        return [str(message.content) for message in self._loop.run_until_complete(self._memory.aget_all())]

    def close(self) -> None:
        self._loop.run_until_complete(self._engine.dispose())
        self._loop.close()


def _for_langchain(messages: Sequence[Said]) -> list[Any]:
    from langchain_core.messages import AIMessage, HumanMessage

    return [HumanMessage(text) if role == "user" else AIMessage(text) for role, text in messages]


@cache
def _sql_history() -> Any:
    with warnings.catch_warnings():
        # The package announces on import that it is not maintained.
        warnings.simplefilter("ignore", DeprecationWarning)
        from langchain_community.chat_message_histories.sql import SQLChatMessageHistory

    return SQLChatMessageHistory
