"""`fit_messages`, which fits a list of messages that the caller keeps to a token budget."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from functools import lru_cache
from typing import Any, overload

from langchain_core.messages import BaseMessage
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from pydantic import BaseModel
from typing_extensions import Unpack

from langchain_ctxwin._compat import unobserved
from langchain_ctxwin.chain import Overhead
from langchain_ctxwin.convert import as_list, to_messages, to_send, without_notes
from langchain_ctxwin.keywords import FitOptions
from langchain_ctxwin.models import core_options
from langchain_ctxwin.schemas import tool_schemas
from langchain_ctxwin.server_history import check_server_history
from langchain_ctxwin.tracing import trace
from langchain_ctxwin.usage import Replies
from shared_core.counters.base import Tool
from shared_core.errors import InvalidMessageError
from shared_core.hosts import Fitter
from shared_core.messages import ORIGIN, Message, evolve
from shared_core.prompt import Prompt
from shared_core.runtime.threads import off_loop

Messages = Iterable[Any] | PromptValue
State = Mapping[str, Any]
Update = dict[str, list[BaseMessage]]
_CACHED_OPTION_SETS = 16


@overload
def fit_messages(
    messages: None = None, *, tools: Sequence[Any] = (), **options: Unpack[FitOptions]
) -> "FitRunnable": ...
@overload
def fit_messages(messages: State, *, tools: Sequence[Any] = (), **options: Unpack[FitOptions]) -> Update: ...
@overload
def fit_messages(
    messages: Messages, *, tools: Sequence[Any] = (), **options: Unpack[FitOptions]
) -> list[BaseMessage]: ...
def fit_messages(
    messages: Messages | State | None = None, *, tools: Sequence[Any] = (), **options: Unpack[FitOptions]
) -> "FitRunnable | list[BaseMessage] | Update":
    """Fit a whole conversation to the budget, and return the messages to send.

    Called without `messages`, it returns a runnable that does the same to its input.

    Given a graph's state, as a `pre_model_hook` is, it returns `{"llm_input_messages": [...]}`.
    `tools` are counted, as are those bound to `model`. `options` are those of `ContextWindow`.
    """
    schemas = tool_schemas(tools)
    if messages is not None:
        return _shared_fitter(_Options(options)).fit(messages, schemas)
    fitter = _ListFitter(options)

    def fit(messages: Messages | State, config: RunnableConfig) -> list[BaseMessage] | Update:
        return fitter.fit(messages, schemas, config)

    async def afit(messages: Messages | State, config: RunnableConfig) -> list[BaseMessage] | Update:
        return await off_loop(fit, messages, config)

    runnable = FitRunnable(fit, afit, name="fit_messages")
    runnable._fitter = fitter
    return runnable


class FitRunnable(RunnableLambda[Any, Any]):
    """What `fit_messages` returns when it is given no messages."""

    _fitter: "_ListFitter"

    def last_prompt(self) -> Prompt | None:
        """The last fitted prompt. A message's `seq` in it is its position in the given list, from 1."""
        return self._fitter.last


class _ListFitter:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._bound: list[Tool] = []
        if isinstance(model := options.get("model"), Runnable):
            check_server_history(model)
            self._bound = Overhead(model, None).tools
        options = core_options(options)
        self._fitter = Fitter(**options)
        # Reserved tokens may stand for text that is added later, and then a bill is not this prompt's.
        learns = self._fitter.counter.margin and not options.get("reserved_tokens")
        self._replies = Replies(self._fitter, options.get("model")) if learns else None
        self.last: Prompt | None = None

    def fit(
        self, given: Messages | State, tools: Sequence[Tool], config: RunnableConfig | None = None
    ) -> list[BaseMessage] | Update:
        state = _as_state(given)
        if state is None:
            return self._fit(given, tools, config)
        if "messages" not in state:
            raise InvalidMessageError(
                f"messages must be a list of messages, or a state with the key 'messages', "
                f"not {list(state)!r:.200}."
            )
        return {"llm_input_messages": self._fit(state["messages"], tools, config)}

    def _fit(
        self, messages: Messages, tools: Sequence[Tool], config: RunnableConfig | None
    ) -> list[BaseMessage]:
        named = set(map(_name, tools))
        tools = [*tools, *(tool for tool in self._bound if _name(tool) not in named)]
        # A model takes bare text, so the step before a model should too.
        given = as_list([messages] if isinstance(messages, str) else messages)
        converted = to_messages(given, to_store=False)
        if self._replies:
            self._replies.report(given, converted)
        with unobserved():
            # The fitter keeps what it is given, and the notes refer to the caller's live objects.
            prompt = self._fitter.fit([without_notes(message) for message in converted], tools)
        self.last = prompt
        trace(prompt, config)
        if self._replies:
            self._replies.expect(converted, prompt.messages, tools)
        return [_handed_out(message, given, converted) for message in prompt.messages]


def _as_state(given: Any) -> State | None:
    """`given` if it is a graph's state: a dict, pydantic model or dataclass, but not a prompt or history."""
    if isinstance(given, Mapping):
        return given
    if isinstance(given, PromptValue) or hasattr(given, "add_messages"):
        return None
    is_record = isinstance(given, BaseModel) or is_dataclass(given)
    return {"messages": given.messages} if is_record and hasattr(given, "messages") else None


def _name(tool: Tool) -> str:
    return str(tool.get("function", tool).get("name") or tool.get("type"))


def _handed_out(message: Message, given: Sequence[Any], converted: Sequence[Message]) -> BaseMessage:
    if message.seq is None:
        return to_send(message)
    original, own = given[message.seq - 1], converted[message.seq - 1]
    if ORIGIN in message.metadata:
        return to_send(evolve(message, native=own.native, id=own.id))
    if isinstance(original, BaseMessage) and ORIGIN not in original.additional_kwargs:
        return original
    return to_send(own)


class _Options:
    """Options as a cache key. Models have no hash, so they count by identity, and are kept alive here."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options
        self._key = frozenset((name, type(value), _key(value)) for name, value in options.items())

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Options) and self._key == other._key


def _key(value: Any) -> Hashable:
    if isinstance(value, BaseMessage):
        return str(value.content)
    if isinstance(value, dict):
        return tuple((name, _key(item)) for name, item in value.items())
    if isinstance(value, list):
        return tuple(map(_key, value))
    try:
        hash(value)
    except TypeError:
        return id(value)
    return (value,)


@lru_cache(_CACHED_OPTION_SETS)
def _shared_fitter(key: _Options) -> _ListFitter:
    return _ListFitter(key.options)
