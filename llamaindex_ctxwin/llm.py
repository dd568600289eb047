"""`fitted`, which wraps an LLM so that every request fits a budget, an agent's tool loop included."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    ChatResponseAsyncGen,
    ChatResponseGen,
    CompletionResponse,
    CompletionResponseAsyncGen,
    CompletionResponseGen,
    LLMMetadata,
)
from llama_index.core.llms import LLM
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.prompts import BasePromptTemplate
from llama_index.core.tools import BaseTool
from pydantic import PrivateAttr
from typing_extensions import Unpack

from llamaindex_ctxwin.bills import request_schemas
from llamaindex_ctxwin.keywords import FitOptions
from llamaindex_ctxwin.messages import plain_text
from llamaindex_ctxwin.options import window_options
from llamaindex_ctxwin.request import Filled, Request
from llamaindex_ctxwin.tracing import trace
from shared_core.counters.base import Tool
from shared_core.errors import InvalidOptionError
from shared_core.hosts import Fitter
from shared_core.prompt import Prompt
from shared_core.runtime.threads import off_loop

T = TypeVar("T")

_TOOLS = "ctxwin_tools"


def fitted(llm: LLM, **options: Unpack[FitOptions]) -> "FittedLLM":
    """Wrap `llm` so that each request fits `max_tokens`: system prompt, tools and tool loop included.

    It takes the options of `ContextWindow`, except those that name a store or a session. `max_tokens`
    defaults to three quarters of the model's window, and `policy` to `"summary"`.
    """
    return FittedLLM(llm, **options)


class _Call(NamedTuple):
    request: Request
    send: Callable[[list[ChatMessage]], Any]


class FittedLLM(FunctionCallingLLM):
    """The result of `fitted`. Its public attributes are the wrapped LLM's.

    It raises no LLM events of its own, so that each call is traced once.
    """

    _llm: Any = PrivateAttr()
    _options: dict[str, Any] = PrivateAttr()
    _fitter: Fitter = PrivateAttr()
    _reserved: int = PrivateAttr()
    _last: Prompt | None = PrivateAttr(default=None)

    def __init__(self, llm: LLM, **options: Unpack[FitOptions]) -> None:
        if not isinstance(llm, LLM):
            raise InvalidOptionError(f"llm must be a LlamaIndex LLM, not {type(llm).__name__}.")
        llm = unfitted(llm)
        self._wrap(llm)
        known = window_options(options, llm=llm, chat_store_key=None, token_limit=None, tokenizer_fn=None)
        known = {"policy": "summary", **known, "session_id": options.get("session_id")}
        self._options, self._fitter = dict(options), Fitter(**known)
        self._reserved = known.pop("reserved_tokens", 0)
        if self._reserved:  # Each request takes it off, since retrieved text may use it.
            self._fitter = Fitter(**known)

    def _wrap(self, llm: LLM) -> None:
        super().__init__(**{name: getattr(llm, name) for name in LLM.model_fields})
        self._llm = llm

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            return super().__getattr__(name)  # type: ignore[misc]  # Pydantic hides it from type checkers.
        return getattr(self._llm, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            setattr(self._llm, name, value)
        if name.startswith("_") or name in LLM.model_fields:
            super().__setattr__(name, value)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> "FittedLLM":
        """A copy. `update` applies to a copy of the wrapped LLM, which is the one that reads its fields."""
        copy = super().model_copy(deep=deep)
        if update:
            copy._llm = self._llm.model_copy(update=update)
            vars(copy).update({name: update[name] for name in update.keys() & LLM.model_fields})
        return copy

    @classmethod
    def class_name(cls) -> str:
        return "FittedLLM"

    @property
    def metadata(self) -> LLMMetadata:
        metadata: LLMMetadata = self._llm.metadata
        return metadata

    def last_prompt(self) -> Prompt | None:
        """The last request's prompt. A message's `seq` in it is its position in the given list, from 1."""
        return self._last

    def chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        request, send = self._call("chat", messages, kwargs)
        response: ChatResponse = _tried(request, send)
        request.answered(response)
        return response

    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        request, send = self._call("achat", messages, kwargs)
        response: ChatResponse = await _atried(request, send)
        request.answered(response)
        return response

    def stream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseGen:
        return _streamed(*self._call("stream_chat", messages, kwargs))

    async def astream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseAsyncGen:
        return _astreamed(*self._call("astream_chat", messages, kwargs))

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        response: CompletionResponse = _tried(*self._completion("complete", prompt, formatted, kwargs))
        return response

    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        response: CompletionResponse = await _atried(
            *self._completion("acomplete", prompt, formatted, kwargs)
        )
        return response

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponseGen:
        return _streamed(*self._completion("stream_complete", prompt, formatted, kwargs))

    async def astream_complete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> CompletionResponseAsyncGen:
        return _astreamed(*self._completion("astream_complete", prompt, formatted, kwargs))

    def _get_messages(self, prompt: BasePromptTemplate, **prompt_args: Any) -> list[ChatMessage]:
        """The filled template, with a note of which text in it was retrieved."""
        chats = Filled(super()._get_messages(prompt, **prompt_args))
        chats.retrieved = str(prompt_args.get("context_str") or prompt_args.get("context_msg") or "")
        return chats

    def get_tool_calls_from_response(
        self, response: ChatResponse, error_on_no_tool_call: bool = True, **kwargs: Any
    ) -> list[ToolSelection]:
        calls: list[ToolSelection] = self._llm.get_tool_calls_from_response(
            response, error_on_no_tool_call=error_on_no_tool_call, **kwargs
        )
        return calls

    def _prepare_chat_with_tools(
        self,
        tools: Sequence[BaseTool],
        user_msg: str | ChatMessage | None = None,
        chat_history: list[ChatMessage] | None = None,
        verbose: bool = False,
        allow_parallel_tool_calls: bool = False,
        tool_required: bool = False,
        **kwargs: Any,
    ) -> dict[str, Any]:
        """The keywords of `chat`, which hands the tools on for the wrapped LLM to prepare."""
        question = ChatMessage(role="user", content=user_msg) if isinstance(user_msg, str) else user_msg
        if tool_required:  # Older clients would send this keyword to the provider.
            kwargs["tool_required"] = True
        return {
            "messages": [*(chat_history or ()), *([question] if user_msg else ())],
            _TOOLS: tools,
            "verbose": verbose,
            "allow_parallel_tool_calls": allow_parallel_tool_calls,
            **kwargs,
        }

    def _call(self, method: str, messages: Sequence[ChatMessage], kwargs: dict[str, Any]) -> _Call:
        tools, schemas = kwargs.pop(_TOOLS, None), request_schemas(kwargs)
        if tools is None:
            return _Call(self._request(messages, schemas), partial(getattr(self._llm, method), **kwargs))
        own = [tool.metadata.to_openai_tool(skip_length_check=True) for tool in tools]
        send = partial(getattr(self._llm, f"{method}_with_tools"), tools, **kwargs)
        request = self._request(messages, [*own, *(schemas or ())])
        return _Call(request, lambda chats: send(chat_history=chats))

    def _completion(self, method: str, prompt: str, formatted: bool, kwargs: dict[str, Any]) -> _Call:
        send = partial(getattr(self._llm, method), formatted=formatted, **kwargs)
        request = self._request([ChatMessage(role="user", content=prompt)], None)
        return _Call(request, lambda chats: send(plain_text(chats[-1])))

    def _request(self, chats: Sequence[ChatMessage], tools: Sequence[Tool] | None) -> Request:
        return Request(self._fitter, chats, tools, self._show, self._reserved)

    def _show(self, prompt: Prompt) -> None:
        self._last = prompt
        trace(prompt)

    # The inherited forms would copy the fitter's lock, or delete it from this very object.
    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._options), (self._llm,)

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> "FittedLLM":
        return type(self)(self._llm, **self._options)


def unfitted(llm: T) -> T:
    """The LLM inside a fitted one. Anything else is returned as it is."""
    return llm._llm if isinstance(llm, FittedLLM) else llm


def _tried(request: Request, send: Callable[[list[ChatMessage]], T]) -> T:
    while True:
        chats = request.fit()
        try:
            return send(chats)
        except Exception as error:
            request.failed(error)


async def _atried(request: Request, send: Callable[[list[ChatMessage]], Awaitable[T]]) -> T:
    while True:
        chats = await off_loop(request.fit)
        try:
            return await send(chats)
        except Exception as error:
            request.failed(error)


# Clients send a streamed request when its first chunk is asked for, so a refusal shows only then.
def _streamed(request: Request, send: Callable[[list[ChatMessage]], Any]) -> Generator[Any, None, None]:
    def start(chats: list[ChatMessage]) -> tuple[list[Any], Any]:
        stream = send(chats)
        return list(islice(stream, 1)), stream

    chunk = None
    for chunk in chain(*_tried(request, start)):
        yield chunk
    request.answered(chunk)


async def _astreamed(request: Request, send: Callable[[list[ChatMessage]], Any]) -> AsyncGenerator[Any, None]:
    async def start(chats: list[ChatMessage]) -> tuple[Any, Any]:
        stream = await send(chats)
        return await anext(stream, None), stream

    chunk, stream = await _atried(request, start)
    if chunk is not None:
        yield chunk
        async for chunk in stream:
            yield chunk
    request.answered(chunk)
