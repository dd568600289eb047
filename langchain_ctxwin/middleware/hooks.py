"""`ContextWindowMiddleware`: the hooks that an agent calls."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    PrivateStateAttr,
)
from langgraph.runtime import Runtime
from typing_extensions import NotRequired, Unpack

from langchain_ctxwin.keywords import MiddlewareOptions
from langchain_ctxwin.middleware.call import Answer, Call
from langchain_ctxwin.middleware.identity import outer_thread
from langchain_ctxwin.middleware.shared import Shared
from langchain_ctxwin.middleware.tools import state_tools
from shared_core.errors import InvalidOptionError
from shared_core.prompt import Prompt
from shared_core.runtime.threads import off_loop, twin


class _State(AgentState[Any]):
    ctxwin_bookmark: NotRequired[Annotated[str, PrivateStateAttr]]


class ContextWindowMiddleware(AgentMiddleware[_State, Any, Any]):
    """Fits each model request of a `create_agent` agent to the budget. The state keeps every message.

    Put it last in `middleware`, where it sees what the others have added.

    Args:
        history_tools: Give the model `search_history` and `read_message`.
        options: Those of `ContextWindow`. `model` defaults to the agent's; it and `summarizer` may be
            LangChain models. With `store`, each thread is copied there for `long_term` to recall from.
    """

    state_schema = _State

    def __new__(cls, *_: Any, **options: Any) -> "ContextWindowMiddleware":
        # A class with `after_agent` adds a node, and its updates, to the graph. Only a store needs one.
        stores = cls is ContextWindowMiddleware and options.get("store") is not None
        return super().__new__(_Mirroring if stores else cls)

    def __init__(self, *, history_tools: bool = False, **options: Unpack[MiddlewareOptions]) -> None:
        if not isinstance(history_tools, bool):
            raise InvalidOptionError(
                f"history_tools must be True or False, not {type(history_tools).__name__}."
            )
        self._shared = Shared(options)
        self.tools = state_tools(self._shared) if history_tools else []

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> Answer:
        """Call `handler` with a fitted `request`, and retry with less if it is refused as too long."""
        call = Call(self._shared, request)
        while True:
            fitted = call.prepare()
            try:
                response = handler(fitted)
            except Exception as error:
                call.refused(error)
            else:
                return call.finish(response)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> Answer:
        """Async version of `wrap_model_call`."""
        call = Call(self._shared, request)
        while True:
            fitted = await off_loop(call.prepare)
            try:
                response = await handler(fitted)
            except Exception as error:
                call.refused(error)
            else:
                return await off_loop(call.finish, response)

    def last_prompt(self, thread_id: str | None = None, user_id: str | None = None) -> Prompt | None:
        """The prompt of a thread's last model call in this process. None once part of it is deleted.

        Pass the ids that the thread was run with. Only the most recent threads are remembered.
        """
        return self._shared.last_prompt(thread_id, user_id)

    alast_prompt = twin(last_prompt)

    def close(self) -> None:
        """Close the store, unless you passed it in as an object."""
        self._shared.close()


class _Mirroring(ContextWindowMiddleware):
    """Also copies what follows the last model call: a tool's direct answer, or a guardrail's edit."""

    @property
    def name(self) -> str:
        return ContextWindowMiddleware.__name__

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> None:
        key, messages = self._shared.thread(state["messages"], runtime.context)
        head = self._shared.fitter(key).mirror(
            key, messages, state.get("ctxwin_bookmark", ""), inside=outer_thread(key)
        )
        self._shared.last.copied(self._shared.name(runtime.context), key, head)

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> None:
        await off_loop(self.after_agent, state, runtime)
