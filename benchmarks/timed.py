"""Memories whose work for one model call is timed, on a framework's real messages and with nothing cached."""

import gc
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from benchmarks import judge
from benchmarks.agent_peers import EDITING, KEPT, SUMMARIZATION, TRIGGER
from benchmarks.data import Message
from benchmarks.memories import MODEL
from benchmarks.peers import BUFFER, TRIM, within_reach
from benchmarks.sample import spread
from shared_core import ContextWindow

WINDOW, MIDDLEWARE = "ctxwin `ContextWindow`", "ctxwin `ContextWindowMiddleware`"
TRIM_EXACT = f"{TRIM}, exact counter"

Call = Callable[[], Sequence[Any]]
"""Does the work that is timed, and returns the prompt."""
Calls = Callable[[int], Call]
"""Prepares the call that comes after so many messages. The numbers only grow."""


@dataclass(frozen=True)
class Contender:
    start: Callable[[Sequence[Message], int], Calls]
    """From a conversation and a budget."""
    stateless: bool = False
    """Whether a call is the same without those before it, so that a sample of them will do."""


def call_seconds(
    contender: Contender, talk: Sequence[Message], ends: Sequence[int], budget: int, sampled: int | None
) -> list[float]:
    """The processor time of the calls after `ends` messages, or of `sampled` of them if it is stateless."""
    calls, times = contender.start(talk, budget), []
    # A full collection of all that the process holds takes longer than a call, and would hit one memory.
    gc.freeze()
    try:
        for call in map(calls, spread(ends, sampled if contender.stateless else None)):
            began = time.process_time()
            call()
            times.append(time.process_time() - began)
    finally:
        gc.unfreeze()
    return times


def _window(talk: Sequence[Message], budget: int) -> Calls:
    window, stored = ContextWindow(max_tokens=budget, model=MODEL), 0

    def call(end: int) -> Sequence[Any]:
        nonlocal stored
        window.add_many(talk[stored:end])
        stored = end
        return window.build().to_openai()

    return lambda end: partial(call, end)


def _wrapping(middleware: Any, talk: Sequence[Message]) -> Calls:
    from langchain.agents.middleware.types import ExtendedModelResponse, ModelRequest, ModelResponse

    thread, model = _thread(talk), _model()
    state: Any = {}

    def call(end: int) -> Sequence[Any]:
        sent: list[Any] = []

        def send(request: Any) -> Any:
            sent.extend(request.messages)
            return ModelResponse([])

        state["messages"] = thread[:end]
        request: ModelRequest[Any] = ModelRequest(model=model, messages=state["messages"], state=state)
        answer = middleware.wrap_model_call(request, send)
        if isinstance(answer, ExtendedModelResponse) and answer.command:
            state.update(answer.command.update)
        return sent

    return lambda end: partial(call, end)


def _middleware(talk: Sequence[Message], budget: int) -> Calls:
    from langchain_ctxwin import ContextWindowMiddleware

    return _wrapping(ContextWindowMiddleware(max_tokens=budget, model=MODEL), talk)


def _editing(talk: Sequence[Message], budget: int) -> Calls:
    from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware

    return _wrapping(ContextEditingMiddleware(edits=[ClearToolUsesEdit(int(TRIGGER * budget))]), talk)


def _summarization(talk: Sequence[Message], budget: int) -> Calls:
    from langchain.agents.middleware import SummarizationMiddleware

    middleware: Any = SummarizationMiddleware(
        _model(), trigger=("tokens", int(TRIGGER * budget)), keep=("tokens", int(KEPT * budget))
    )
    thread, stored = _thread(talk), 0
    state: list[Any] = []

    def call(end: int) -> Sequence[Any]:
        nonlocal stored
        state.extend(thread[stored:end])
        stored = end
        if update := middleware.before_model({"messages": state}, None):
            state[:] = update["messages"][1:]
        return state

    return lambda end: partial(call, end)


def _trim(talk: Sequence[Message], budget: int, *, exact: bool) -> Calls:
    from langchain_core.messages import BaseMessage
    from langchain_core.messages.utils import count_tokens_approximately, trim_messages

    thread, encode = _thread(talk), judge.encoding().encode_ordinary

    # By this annotation trim_messages counts each message once, and stops when the budget is full.
    def count(message: BaseMessage) -> int:
        return judge.FRAME + len(encode(judge.text([talk[int(str(message.id))]])))

    trim: Callable[..., Sequence[Any]] = trim_messages
    options = {"max_tokens": budget, "include_system": True, "start_on": "human"}
    counter = count if exact else count_tokens_approximately
    return lambda end: partial(trim, thread[:end], token_counter=counter, **options)


def _buffer(talk: Sequence[Message], budget: int) -> Calls:
    """Given only the tail that overflows: on a whole run, one call would take seconds."""
    from llama_index.core.llms import ChatMessage
    from llama_index.core.memory import ChatMemoryBuffer

    def prepare(end: int) -> Call:
        _, tail = within_reach(list(talk[:end]), budget)
        messages = [ChatMessage(role=message["role"], content=judge.text([message])) for message in tail]
        encode = judge.encoding().encode_ordinary
        return ChatMemoryBuffer.from_defaults(messages, token_limit=budget, tokenizer_fn=encode).get

    return prepare


def _thread(talk: Sequence[Message]) -> list[Any]:
    from langchain_core.messages import convert_to_messages

    return convert_to_messages(
        [{**m, "content": m["content"] or "", "id": str(n)} for n, m in enumerate(talk)]
    )


def _model() -> Any:
    from langchain_core.language_models import FakeListChatModel

    return FakeListChatModel(responses=["A summary."])


CONTENDERS = {
    WINDOW: Contender(_window),
    MIDDLEWARE: Contender(_middleware),
    TRIM: Contender(partial(_trim, exact=False), stateless=True),
    TRIM_EXACT: Contender(partial(_trim, exact=True), stateless=True),
    BUFFER: Contender(_buffer, stateless=True),
    SUMMARIZATION: Contender(_summarization),
    EDITING: Contender(_editing, stateless=True),
}


def against(seconds: float, peer: float) -> str:
    ratio = f" ({seconds / peer:,.{0 if seconds >= 10 * peer else 2}f}×)" if peer else ""
    return f"{seconds * 1000:,.1f} ms{ratio}"
