"""The memory that takes ChatMemoryBuffer's place."""

from collections.abc import Callable
from typing import Any, NoReturn

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.llms import LLM
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.storage.chat_store import BaseChatStore
from pydantic import PrivateAttr

from llamaindex_ctxwin.chat_store import SessionChatStore
from llamaindex_ctxwin.options import billed_names, window_options
from llamaindex_ctxwin.session import Session
from llamaindex_ctxwin.usage import Reporter, note_read
from shared_core import ContextWindow
from shared_core.errors import CtxwinError, InvalidOptionError
from shared_core.threads import off_loop


class ContextWindowMemory(ChatMemoryBuffer):
    """A `ChatMemoryBuffer` whose `get()` always fits and whose `get_all()` loses nothing.

    It takes that class's arguments and every option of `ContextWindow`. `token_limit` is `max_tokens`,
    `chat_store_key` is `session_id` and `tokenizer_fn` is `counter`. `llm` sizes the window and picks
    the counter, and is never called; `summarizer` may be an LLM, and is.
    """

    _session: Session = PrivateAttr()
    _reporter: Reporter | None = PrivateAttr()

    def __init__(
        self,
        *,
        chat_history: list[ChatMessage] | None = None,
        llm: LLM | None = None,
        chat_store: BaseChatStore | None = None,
        chat_store_key: str | None = None,
        token_limit: float | None = None,
        tokenizer_fn: Callable[[str], list[Any]] | None = None,
        **options: Any,
    ) -> None:
        if chat_store is not None:
            raise InvalidOptionError(
                f"chat_store: ctxwin does not read or write a {type(chat_store).__name__}. "
                "Keep the log with store='chat.db', and bring old messages in once with "
                "chat_history=chat_store.get_messages(key)."
            )
        model = options.get("model") if llm is None else llm
        options = window_options(
            options,
            llm=llm,
            chat_store_key=chat_store_key,
            token_limit=token_limit,
            tokenizer_fn=tokenizer_fn,
        )
        window = ContextWindow(**options)
        session = Session(window)
        super().__init__(
            token_limit=options["max_tokens"],
            # Engines take only the length of what this returns.
            tokenizer_fn=tokenizer_fn or (lambda text: [0] * window.counter.text(text)),
            chat_store=SessionChatStore(session),
            chat_store_key=window.session_id,
        )
        self._session = session
        names = billed_names(options.get("model"), model)
        self._reporter = Reporter(window, names) if window.counter.margin else None
        if chat_history is not None:
            try:
                session.set(chat_history)
            except CtxwinError:
                window.close()
                raise

    @classmethod
    def from_defaults(
        cls,
        chat_history: list[ChatMessage] | None = None,
        llm: LLM | None = None,
        chat_store: BaseChatStore | None = None,
        chat_store_key: str | None = None,
        token_limit: float | None = None,
        tokenizer_fn: Callable[[str], list[Any]] | None = None,
        **options: Any,
    ) -> "ContextWindowMemory":
        """The constructor, with `ChatMemoryBuffer.from_defaults`'s order of arguments."""
        return cls(
            chat_history=chat_history,
            llm=llm,
            chat_store=chat_store,
            chat_store_key=chat_store_key,
            token_limit=token_limit,
            tokenizer_fn=tokenizer_fn,
            **options,
        )

    @classmethod
    def class_name(cls) -> str:
        return "ContextWindowMemory"

    @property
    def window(self) -> ContextWindow:
        """The core object, for `stats()`, `search()`, `build().explain()` and `close()`."""
        return self._session.window

    def get(self, input: str | None = None, initial_token_count: int = 0, **kwargs: Any) -> list[ChatMessage]:
        """The messages to send, with room left for `initial_token_count` more tokens.

        `input` is the question to recall for. If it is not in the log yet, room is left for it too.
        """
        question, reporter = None if input is None else str(input), self._reporter
        chats = self._session.prompt(question, initial_token_count)
        if reporter:
            reporter.serve(chats, question)
        note_read(reporter)
        return chats

    def get_all(self) -> list[ChatMessage]:
        """The whole log."""
        return self._session.log()

    def put(self, message: ChatMessage) -> None:
        self._session.add(message)

    def put_messages(self, messages: list[ChatMessage]) -> None:
        """Store all of `messages`, or none."""
        self._session.add_many(messages)

    def set(self, messages: list[ChatMessage]) -> None:
        """Make `messages` the log. If they start with a result of `get()`, only add what follows it."""
        self._session.set(messages)

    def reset(self) -> None:
        self.window.clear()

    async def aget(
        self, input: str | None = None, initial_token_count: int = 0, **kwargs: Any
    ) -> list[ChatMessage]:
        note_read(self._reporter)  # What `get` notes stays on its thread.
        return await off_loop(self.get, input, initial_token_count, **kwargs)

    async def aget_all(self) -> list[ChatMessage]:
        return await off_loop(self.get_all)

    async def aput(self, message: ChatMessage) -> None:
        await off_loop(self.put, message)

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        await off_loop(self.put_messages, messages)

    async def aset(self, messages: list[ChatMessage]) -> None:
        await off_loop(self.set, messages)

    async def areset(self) -> None:
        await off_loop(self.reset)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ChatMemoryBuffer.model_fields:
            raise InvalidOptionError(f"{name} is fixed. Make another memory on store=memory.window.store.")
        super().__setattr__(name, value)

    # The inherited forms would write out a memory with no messages in it.
    def to_dict(self, **kwargs: Any) -> NoReturn:
        raise CtxwinError(
            "A ContextWindowMemory cannot be serialised. Give it store='chat.db', and open the session "
            "again with the same chat_store_key."
        )

    def __getstate__(self) -> NoReturn:
        self.to_dict()
