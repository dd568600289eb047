"""`ContextWindowMemory`, the replacement for `ChatMemoryBuffer`."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.llms import LLM
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.storage.chat_store import BaseChatStore
from pydantic import Field
from typing_extensions import Unpack

from llamaindex_ctxwin._compat import after_model_call, calling_agent, calling_engine, offered_memory
from llamaindex_ctxwin.agent_turn import added_tokens
from llamaindex_ctxwin.chat_store import SessionChatStore
from llamaindex_ctxwin.engine_llm import fit_requests, raise_swallowed
from llamaindex_ctxwin.keywords import MemoryOptions
from llamaindex_ctxwin.llm import unfitted
from llamaindex_ctxwin.options import billed_names, window_options
from llamaindex_ctxwin.rewording import for_engine
from llamaindex_ctxwin.saved_session import load, open_session, save
from llamaindex_ctxwin.session import ChatSession
from llamaindex_ctxwin.usage import note_read
from shared_core import ContextWindow
from shared_core.errors import CtxwinError, InvalidOptionError
from shared_core.hosts.last_prompt import last_of
from shared_core.prompt import Prompt
from shared_core.runtime.threads import off_loop

_awaiting_engine: ContextVar[object | None] = ContextVar("ctxwin_awaiting_engine", default=None)
"""The engine that awaits `aget`, for `get`, which runs in another thread."""


class ContextWindowMemory(ChatMemoryBuffer):
    """A `ChatMemoryBuffer` whose `get()` fits the token limit, while `get_all()` has every message.

    It takes that class's arguments and every option of `ContextWindow`. `token_limit` is `max_tokens`,
    `chat_store_key` is `session_id` and `tokenizer_fn` is `counter`. `llm` only sizes the window and picks
    the counter. To have an LLM write the summaries, pass it as `summarizer`.
    """

    # A workflow copies its state at every edit, but shares the fields that are excluded. So all that
    # lives hangs on this one: `deepcopy` forks the conversation, and a tool's `edit_state` does not.
    chat_store: SessionChatStore = Field(exclude=True)
    """The session's whole log, as a chat store with one key."""

    def __init__(
        self,
        *,
        chat_history: list[ChatMessage] | None = None,
        llm: LLM | None = None,
        chat_store: BaseChatStore | None = None,
        chat_store_key: str | None = None,
        token_limit: float | None = None,
        tokenizer_fn: Callable[[str], list[Any]] | None = None,
        **options: Unpack[MemoryOptions],
    ) -> None:
        llm = unfitted(llm)
        given: dict[str, Any] = dict(options)
        if "model" in given:
            given["model"] = unfitted(given["model"])
        if chat_store is not None:
            given["chat_store"] = chat_store
        model = given.get("model") if llm is None else llm
        known = window_options(
            given,
            llm=llm,
            chat_store_key=chat_store_key,
            token_limit=token_limit,
            tokenizer_fn=tokenizer_fn,
        )
        session = open_session(known, billed_names(known.get("model"), model))
        self._start(session, tokenizer_fn)
        if chat_history is not None:
            try:
                session.set(chat_history)
            except CtxwinError:
                session.window.close()
                raise

    def _start(self, session: ChatSession, tokenizer_fn: Callable[[str], list[Any]] | None = None) -> None:
        counter = session.window.counter
        super().__init__(
            token_limit=session.options["max_tokens"],
            # Engines take only the length of what this returns.
            tokenizer_fn=tokenizer_fn or (lambda text: [0] * counter.text(text)),
            chat_store=SessionChatStore(session),
            chat_store_key=session.window.session_id,
        )

    @property
    def _session(self) -> ChatSession:
        return self.chat_store.session

    @classmethod
    def from_defaults(  # type: ignore[override]  # The base class takes any keyword.
        cls,
        chat_history: list[ChatMessage] | None = None,
        llm: LLM | None = None,
        chat_store: BaseChatStore | None = None,
        chat_store_key: str | None = None,
        token_limit: float | None = None,
        tokenizer_fn: Callable[[str], list[Any]] | None = None,
        **options: Unpack[MemoryOptions],
    ) -> "ContextWindowMemory":
        """Make a memory from the arguments of `ChatMemoryBuffer.from_defaults` and ctxwin's options."""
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
        """The name under which LlamaIndex serialises this class."""
        return "ContextWindowMemory"

    @property
    def window(self) -> ContextWindow:
        """The underlying `ContextWindow`, for `stats()`, `search()`, `build().explain()` and `close()`."""
        return self._session.window

    def get(self, input: str | None = None, initial_token_count: int = 0, **kwargs: Any) -> list[ChatMessage]:
        """The messages to send, with room left for `initial_token_count` more tokens.

        `input` is the question to recall for. If it is not in the log yet, room is left for it too.
        """
        question, session = None if input is None else str(input), self._session
        served = session.serve(question, initial_token_count)
        session.show(served.prompt)
        note_read(session.reporter)
        if engine := calling_engine(self) or _awaiting_engine.get():
            fit_requests(engine, session, served)
        return for_engine(served.chats) if question else served.chats

    def last_prompt(self) -> Prompt | None:
        """The prompt last built for a request. None once part of it is deleted."""
        return last_of(self.window)

    def get_all(self) -> list[ChatMessage]:
        """Every stored message, including those that have left the prompt."""
        return self._session.log()

    def put(self, message: ChatMessage) -> None:
        """Store one message."""
        self._check_turn()
        self._session.add(message)

    def _check_turn(self) -> None:
        if self._session.failed_turn and (engine := calling_engine(self)):
            self._session.failed_turn = False
            raise_swallowed(engine)

    def put_messages(self, messages: list[ChatMessage]) -> None:
        """Store all of `messages`, or none."""
        self._session.add_many(messages)

    def set(self, messages: list[ChatMessage]) -> None:
        """Replace the log with `messages`. If they start with a result of `get()`, only add the rest."""
        self._session.set(messages)

    def reset(self) -> None:
        """Delete the session's messages and summaries."""
        self.window.clear()

    async def aget(
        self, input: str | None = None, initial_token_count: int = 0, **kwargs: Any
    ) -> list[ChatMessage]:
        """Async version of `get`. Called by an agent, it leaves room for its system prompt and tools."""
        note_read(self._session.reporter)  # What `get` notes stays on its thread.
        if input is None and not initial_token_count and after_model_call():
            return await off_loop(self._session.closing)
        if agent := calling_agent():
            return await off_loop(self._session.for_agent, input, added_tokens(agent, self.window.counter))
        token = _awaiting_engine.set(calling_engine(self))
        try:
            return await off_loop(self.get, input, initial_token_count, **kwargs)
        finally:
            _awaiting_engine.reset(token)

    async def aget_all(self) -> list[ChatMessage]:
        """Async version of `get_all`."""
        return await off_loop(self.get_all)

    async def aput(self, message: ChatMessage) -> None:
        """Async version of `put`."""
        self._check_turn()
        await off_loop(self.put, message)

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        """Async version of `put_messages`."""
        await off_loop(self.put_messages, messages)

    async def aset(self, messages: list[ChatMessage]) -> None:
        """Async version of `set`."""
        await off_loop(self.set, messages)

    async def areset(self) -> None:
        """Async version of `reset`."""
        await off_loop(self.reset)

    def __bool__(self) -> bool:
        """True, except to an agent whose `Context` holds this memory and whose run was given another.

        The agent takes the run's memory only if the context has none, and would ignore it in silence.
        """
        offered = offered_memory()
        if isinstance(offered, ContextWindowMemory) and offered is not self:
            return offered._session.is_blank_for(self._session)
        return offered is None or offered is self

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ChatMemoryBuffer.model_fields:
            raise InvalidOptionError(f"{name} is fixed. Make another memory on store=memory.window.store.")
        super().__setattr__(name, value)

    def to_dict(self, **kwargs: Any) -> dict[str, Any]:
        """Save the memory as JSON data for `from_dict`, without any password or key.

        An in-memory session is saved with its messages. For one in a database, only its location is saved.
        """
        return {"class_name": self.class_name(), **save(self._session)}

    def model_dump(self, **kwargs: Any) -> dict[str, Any]:
        """The fields and, unless some were chosen, all that `from_dict` needs."""
        fields = super().model_dump(**kwargs)
        return fields if kwargs.get("include") or kwargs.get("exclude") else {**fields, **self.to_dict()}

    def model_dump_json(self, *, indent: int | None = None, **kwargs: Any) -> str:
        return json.dumps(self.model_dump(**kwargs), indent=indent)

    @classmethod
    def from_dict(cls, data: dict[str, Any], **kwargs: Any) -> "ContextWindowMemory":
        """Load a memory that this class or `ChatMemoryBuffer` saved. Keywords override the saved options.

        This is how a `Context` hands its memory to the next run. So the first load of `data` without keywords
        shares the original's conversation, if that is in this process and has not changed since.
        """
        return cls._of(load(data, kwargs, rejoin=not kwargs))

    @classmethod
    def from_string(cls, json_str: str, **kwargs: Any) -> "ContextWindowMemory":
        """Load a memory that `to_string` saved. An in-memory session becomes an independent copy."""
        try:
            data = json.loads(json_str)
        except (RecursionError, TypeError, ValueError):
            raise InvalidOptionError(
                "This is not a saved ctxwin memory. Make one with to_string()."
            ) from None
        return cls._of(load(data, kwargs))

    @classmethod
    def from_json(cls, data_str: str, **kwargs: Any) -> "ContextWindowMemory":
        """Another name for `from_string`."""
        return cls.from_string(data_str, **kwargs)

    @classmethod
    def _of(cls, session: ChatSession) -> "ContextWindowMemory":
        memory = cls.__new__(cls)
        memory._start(session)
        return memory

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_string, (self.to_string(),)
