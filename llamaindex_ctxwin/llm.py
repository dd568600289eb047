"""`fitted`: an LLM whose every chat request fits, an agent's running tool loop included."""

from collections.abc import Awaitable, Callable, Sequence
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
from llama_index.core.tools import BaseTool
from pydantic import PrivateAttr
from typing_extensions import Unpack

from llamaindex_ctxwin.bills import request_schemas
from llamaindex_ctxwin.keywords import FitOptions
from llamaindex_ctxwin.options import window_options
from llamaindex_ctxwin.request import Request
from shared_core.errors import InvalidOptionError
from shared_core.hosts import Fitter
from shared_core.runtime.threads import off_loop

T = TypeVar("T")

_TOOLS = "ctxwin_tools"


def fitted(llm: LLM, **options: Unpack[FitOptions]) -> "FittedLLM":
    """`llm`, with each chat request fitted to `max_tokens`: system prompt, tools and tool loop included.

    It takes the options of `ContextWindow` but for those that name a store or a session. `max_tokens`
    defaults to three quarters of the model's window, and `policy` to `"summary"`.
    """
    return FittedLLM(llm, **options)


class _Call(NamedTuple):
    request: Request
    send: Callable[[list[ChatMessage]], Any]


class FittedLLM(FunctionCallingLLM):
    """The result of `fitted`. It raises no events of its own, so that each call is traced once."""

    _llm: Any = PrivateAttr()
    _options: dict[str, Any] = PrivateAttr()
    _fitter: Fitter = PrivateAttr()

    def __init__(self, llm: LLM, **options: Unpack[FitOptions]) -> None:
        if not isinstance(llm, LLM):
            raise InvalidOptionError(f"llm must be a LlamaIndex LLM, not {type(llm).__name__}.")
        llm = unfitted(llm)
        super().__init__(**{name: getattr(llm, name) for name in LLM.model_fields})
        known = window_options(options, llm=llm, chat_store_key=None, token_limit=None, tokenizer_fn=None)
        known = {"policy": "summary", **known, "session_id": options.get("session_id")}
        self._llm, self._options, self._fitter = llm, dict(options), Fitter(**known)

    @classmethod
    def class_name(cls) -> str:
        return "FittedLLM"

    @property
    def metadata(self) -> LLMMetadata:
        metadata: LLMMetadata = self._llm.metadata
        return metadata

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

    # Clients send a streamed request when its first chunk is asked for, so a refusal shows only then.
    def stream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseGen:
        request, send = self._call("stream_chat", messages, kwargs)

        def start(chats: list[ChatMessage]) -> tuple[list[ChatResponse], ChatResponseGen]:
            stream = send(chats)
            return list(islice(stream, 1)), stream

        def chunks() -> ChatResponseGen:
            chunk = None
            for chunk in chain(*_tried(request, start)):
                yield chunk
            request.answered(chunk)

        return chunks()

    async def astream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseAsyncGen:
        request, send = self._call("astream_chat", messages, kwargs)

        async def start(chats: list[ChatMessage]) -> tuple[ChatResponse | None, ChatResponseAsyncGen]:
            stream = await send(chats)
            return await anext(stream, None), stream

        async def chunks() -> ChatResponseAsyncGen:
            chunk, stream = await _atried(request, start)
            if chunk is not None:
                yield chunk
                async for chunk in stream:
                    yield chunk
            request.answered(chunk)

        return chunks()

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        return unfitted(self).complete(prompt, formatted=formatted, **kwargs)

    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        return await unfitted(self).acomplete(prompt, formatted=formatted, **kwargs)

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponseGen:
        return unfitted(self).stream_complete(prompt, formatted=formatted, **kwargs)

    async def astream_complete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> CompletionResponseAsyncGen:
        return await unfitted(self).astream_complete(prompt, formatted=formatted, **kwargs)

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
            return _Call(
                Request(self._fitter, messages, schemas), partial(getattr(self._llm, method), **kwargs)
            )
        own = [tool.metadata.to_openai_tool(skip_length_check=True) for tool in tools]
        send = partial(getattr(self._llm, f"{method}_with_tools"), tools, **kwargs)
        request = Request(self._fitter, messages, [*own, *(schemas or ())])
        return _Call(request, lambda chats: send(chat_history=chats))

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
