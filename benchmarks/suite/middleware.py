"""What a middleware itself costs at each model call of a LangChain agent."""

import gc
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from typing import Any

from benchmarks import judge
from benchmarks.data import Data
from benchmarks.memories import MODEL
from benchmarks.report import Benchmark, Block, Table
from benchmarks.suite.speed import BUDGET, texts

LENGTH = 1000
ROOMY = 100_000
"""Tokens enough for the whole thread."""
_CALLS = 40
_FRAMING = 4  # tokens a message

Hook = Callable[[dict[str, Any]], object]
"""Does a middleware's work for one model call on an agent's state."""


def ctxwin(budget: int) -> Hook:
    from langchain.agents.middleware.types import ExtendedModelResponse, ModelRequest, ModelResponse

    from langchain_ctxwin import ContextWindowMiddleware

    middleware, model = ContextWindowMiddleware(max_tokens=budget, model=MODEL), _model()

    def hook(state: Any) -> None:
        request: ModelRequest[Any] = ModelRequest(model=model, messages=state["messages"], state=state)
        answer = middleware.wrap_model_call(request, lambda _: ModelResponse([]))
        if isinstance(answer, ExtendedModelResponse) and answer.command:
            state.update(answer.command.update)

    return hook


def summarization(*, exact: bool) -> Hook:
    from langchain.agents.middleware import SummarizationMiddleware
    from langchain_core.messages.utils import count_tokens_approximately

    encode = judge.encoding().encode_ordinary

    def count(messages: Any) -> int:
        return sum(_FRAMING + len(encode(message.content)) for message in messages)

    middleware: Any = SummarizationMiddleware(
        _model(), trigger=("tokens", ROOMY), token_counter=count if exact else count_tokens_approximately
    )
    return lambda state: middleware.before_model(state, None)


def seconds(hook: Hook, *, reloaded: bool, length: int = LENGTH, calls: int = _CALLS) -> tuple[float, float]:
    """The processor time of the first call, and the mean of the later ones."""
    from langchain_core.messages import AIMessage, HumanMessage
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

    kinds, serde = cycle((HumanMessage, AIMessage)), JsonPlusSerializer()
    chat = (next(kinds)(text, id=f"m{n}") for n, text in enumerate(texts()))
    state: dict[str, Any] = {"messages": list(islice(chat, length - 1))}
    times = []
    gc.collect()
    for _ in range(calls + 1):
        messages = [*state["messages"], *islice(chat, 2)]
        state["messages"] = serde.loads_typed(serde.dumps_typed(messages)) if reloaded else messages
        began = time.process_time()
        hook(state)
        times.append(time.process_time() - began)
    return times[0], sum(times[1:]) / calls


def run(data: Data) -> Iterator[Block]:
    makers: dict[str, Callable[[], Hook]] = {
        f"ctxwin, {BUDGET:,} tokens": partial(ctxwin, BUDGET),
        f"ctxwin, {ROOMY:,} tokens": partial(ctxwin, ROOMY),
        "`SummarizationMiddleware`, exact counter": partial(summarization, exact=True),
        "`SummarizationMiddleware`, its estimate": partial(summarization, exact=False),
    }
    rows = {}
    for name, make in makers.items():
        _, same = seconds(make(), reloaded=False)
        first, reloaded = seconds(make(), reloaded=True)
        rows[name] = [f"{figure * 1000:.1f}" for figure in (same, reloaded, first)]
    columns = ("Within a run", "Messages reloaded", "First call")
    yield Table(f"Milliseconds for each model call, on a thread of {LENGTH:,} messages:", columns, rows)


def _model() -> Any:
    """Never called: only the middleware's own work is timed."""
    from langchain_core.language_models import FakeListChatModel

    return FakeListChatModel(responses=[])


BENCHMARK = Benchmark(about="A middleware's time for each model call", run=run, packages=["langchain"])
