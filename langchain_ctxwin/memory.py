"""`with_memory`, which adds conversation memory to a chain."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import ConfigurableFieldSpec, Runnable, RunnableConfig
from langchain_core.runnables.base import coerce_to_runnable
from langchain_core.runnables.utils import get_unique_config_specs
from pydantic import BaseModel, RootModel, create_model
from typing_extensions import Unpack

from langchain_ctxwin._compat import chunks_under, result_under
from langchain_ctxwin.chain import Overhead, check_history_place
from langchain_ctxwin.chunks import joined
from langchain_ctxwin.gate import with_gates
from langchain_ctxwin.keywords import RunnableOptions
from langchain_ctxwin.limits import Limits
from langchain_ctxwin.models import billed_name, core_options
from langchain_ctxwin.one_system import with_one_system
from langchain_ctxwin.rewording import with_plain_rewording
from langchain_ctxwin.server_history import check_server_history
from langchain_ctxwin.session_fields import SessionFields, specs_for
from langchain_ctxwin.sessions import Sessions
from langchain_ctxwin.shapes import Keys
from langchain_ctxwin.turn import Turn
from shared_core import ContextWindow
from shared_core.errors import InvalidOptionError
from shared_core.hosts.last_prompt import last_of
from shared_core.prompt import Prompt
from shared_core.runtime.threads import off_loop


def with_memory(
    runnable: Runnable[Any, Any],
    get_session_history: Callable[..., Any] | None = None,
    *,
    input_messages_key: str | None = None,
    history_messages_key: str | None = None,
    output_messages_key: str | None = None,
    history_factory_config: Sequence[ConfigurableFieldSpec] | None = None,
    keep_stopped: bool = False,
    **options: Unpack[RunnableOptions],
) -> "MemoryRunnable":
    """Wrap `runnable` with a memory for each session. It takes `RunnableWithMessageHistory`'s arguments.

    Each call names its session in `config={"configurable": {"session_id": ..., "user_id": ...}}`, or by the
    fields of `history_factory_config`. `get_session_history` is a `store` that gets the ids as they were
    given, not as text.
    With `keep_stopped`, a stream that ends early stores the question and the text that was read.
    `options` are those of `ContextWindow`; `model` and `summarizer` may be LangChain models.
    """
    if not (isinstance(runnable, Runnable | Mapping) or callable(runnable)):
        raise InvalidOptionError(f"runnable must be a chain or a model, not {type(runnable).__name__}.")
    if not isinstance(keep_stopped, bool):
        raise InvalidOptionError(f"keep_stopped must be True or False, not {keep_stopped!r:.60}.")
    if get_session_history is not None:
        if not callable(get_session_history):
            raise InvalidOptionError(
                f"get_session_history must be a function, not {type(get_session_history).__name__}. "
                "Give a file, a store or one history as store."
            )
        if options.get("store") is not None:
            raise InvalidOptionError(
                "get_session_history and store both say where messages go. Give only one."
            )
        options["store"] = get_session_history
    specs = specs_for(history_factory_config, options.get("store"))
    fields = SessionFields(specs, keep_types=get_session_history is not None)
    keys = Keys(input_messages_key, history_messages_key, output_messages_key)
    chain = coerce_to_runnable(runnable)
    keys = keys.for_chain(chain)
    check_server_history(chain)
    check_history_place(chain, keys.messages_key)
    return MemoryRunnable(with_plain_rewording(with_one_system(chain)), keys, options, keep_stopped, fields)


class MemoryRunnable(Runnable[Any, Any]):
    """A chain with a memory for each session, made by `with_memory`.

    Name the session in each call: `config={"configurable": {"session_id": ..., "user_id": ...}}`.
    """

    def __init__(
        self,
        runnable: Runnable[Any, Any],
        keys: Keys,
        options: Mapping[str, Any],
        keep_stopped: bool = False,
        fields: SessionFields | None = None,
    ) -> None:
        self.name = "with_memory"
        self._keep_stopped = keep_stopped
        self._runnable, self._keys = with_gates(runnable), keys
        self._overhead = Overhead(runnable, keys.messages_key)
        given, options = options, core_options(options, runnable)
        self._sessions = Sessions(options, fields or SessionFields())
        store = given.get("store")
        self._finder: Callable[..., Any] | None = store if callable(store) else None
        self._limits = Limits(given, runnable)
        self._model = billed_name(options.get("model"), runnable)

    def window(
        self, session_id: str | None = None, user_id: str | None = None, **fields: Any
    ) -> ContextWindow:
        """The `ContextWindow` of one session, to read, search, rewind or clear it.

        `fields` are the other fields that name it, if there is a `history_factory_config`.
        """
        known = [spec.id for spec in self._sessions.fields.specs]
        given = {"session_id": session_id, "user_id": user_id, **fields}
        for name in (name for name, value in given.items() if value is not None and name not in known):
            raise InvalidOptionError(f"A session is named by {' and '.join(known)}, not by {name}.")
        return self._sessions.get(given).window

    @property
    def get_session_history(self) -> Callable[..., Any]:
        """The function given to find a session's chat history. Raises AttributeError if there is none."""
        if self._finder is None:
            raise AttributeError("No get_session_history was given. Use window(session_id).history().")
        return self._finder

    def last_prompt(
        self, session_id: str | None = None, user_id: str | None = None, **fields: Any
    ) -> Prompt | None:
        """The prompt of a session's last call in this process. None once part of it is deleted."""
        return last_of(self.window(session_id, user_id, **fields))

    def close(self) -> None:
        """Close the store, unless you passed it in as an object."""
        self._sessions.close()

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        """The chain's configurable fields, and those that name a session."""
        inner = self._runnable.config_specs
        declared = {spec.id for spec in inner}
        own = [spec for spec in self._sessions.fields.specs if spec.id not in declared]
        return get_unique_config_specs([*inner, *own])

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        """The schema of the input: the new message or messages, without the history."""
        question = str | BaseMessage | Sequence[BaseMessage]
        if self._keys.messages_key is None:
            return create_model("MemoryInput", __base__=RootModel, root=(question, ...))
        fields: dict[str, Any] = {self._keys.input_messages_key or "input": (question, ...)}
        return create_model("MemoryInput", **fields)

    def get_output_schema(self, config: RunnableConfig | None = None) -> Any:
        """The schema of the wrapped chain's output."""
        return self._runnable.get_output_schema(config)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        """Run the chain with the session's history, then store the question and the answer."""

        def run(input: Any, config: RunnableConfig) -> Any:
            turn = self._turn(input, config, kwargs)
            while not turn.answered:
                prepared = turn.prepare(config)
                with turn.attempt(config) as watched:
                    output = self._runnable.invoke(prepared, watched, **kwargs)
            turn.finish(output)
            return output

        return self._call_with_config(run, input, config)  # type: ignore[arg-type]

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        """Async version of `invoke`."""

        async def run(input: Any, config: RunnableConfig) -> Any:
            turn = self._turn(input, config, kwargs)
            while not turn.answered:
                prepared = await off_loop(turn.prepare, config)
                with turn.attempt(config) as watched:
                    output = await result_under(watched, self._runnable.ainvoke(prepared, watched, **kwargs))
            await off_loop(turn.finish, output)
            return output

        return await self._acall_with_config(run, input, config)  # type: ignore[arg-type]

    def stream(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Iterator[Any]:
        """Stream the chain with the session's history. The exchange is stored when the stream ends."""
        turn: Turn | None = None
        chunks: list[Any] = []

        def run(_: Iterator[Any], config: RunnableConfig) -> Iterator[Any]:
            nonlocal turn
            turn = self._turn(input, config, kwargs)
            while not turn.answered:
                prepared = turn.prepare(config)
                with turn.attempt(config) as watched:
                    for chunk in self._runnable.stream(prepared, watched, **kwargs):
                        turn.streamed()
                        chunks.append(chunk)
                        yield chunk
            turn.finish(joined(chunks))

        try:
            yield from self._transform_stream_with_config(iter([input]), run, config)  # type: ignore[arg-type]
        except BaseException as cause:
            if self._keep_stopped and turn and chunks:
                turn.stop(joined(chunks), cause)
            raise

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Any]:
        """Async version of `stream`."""
        turn: Turn | None = None
        shown: list[Any] = []

        async def inputs() -> AsyncIterator[Any]:
            yield input

        async def run(_: AsyncIterator[Any], config: RunnableConfig) -> AsyncIterator[Any]:
            nonlocal turn
            turn, chunks = self._turn(input, config, kwargs), []
            while not turn.answered:
                prepared = await off_loop(turn.prepare, config)
                with turn.attempt(config) as watched:
                    stream = self._runnable.astream(prepared, watched, **kwargs)
                    async for chunk in chunks_under(watched, stream):
                        turn.streamed()
                        chunks.append(chunk)
                        yield chunk
            await off_loop(turn.finish, joined(chunks))

        try:
            async for chunk in self._atransform_stream_with_config(inputs(), run, config):  # type: ignore[arg-type]
                shown.append(chunk)
                yield chunk
        except BaseException as cause:
            if self._keep_stopped and turn and shown:
                # A server whose client has left may cancel this wait as well.
                await asyncio.shield(off_loop(turn.stop, joined(shown), cause))
            raise

    def _turn(self, input: Any, config: RunnableConfig, kwargs: Mapping[str, Any]) -> Turn:
        session = self._sessions.get(config.get("configurable", {}))
        return Turn(session, self._keys, self._overhead, self._limits, input, kwargs, self._model)
