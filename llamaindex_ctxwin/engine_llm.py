"""Fits a chat engine's requests to its memory's limit.

An engine reads its memory before it adds its template and what it retrieved, and tells the memory of
neither. So for each turn its LLM is wrapped, and the window is made again if the whole does not fit.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, ChatResponse, LLMMetadata
from llama_index.core.llms import LLM
from llama_index.core.prompts import BasePromptTemplate
from pydantic import PrivateAttr

from llamaindex_ctxwin._compat import engine_llms
from llamaindex_ctxwin.final_window import unpaid_fitter
from llamaindex_ctxwin.llm import FittedLLM
from llamaindex_ctxwin.messages import plain_text, to_messages
from llamaindex_ctxwin.request import Request
from llamaindex_ctxwin.session import ChatSession, Served
from shared_core.counters.base import Tool
from shared_core.errors import BudgetError
from shared_core.prompt.parts import in_request, made_from

_LEAST_SHARE = 0.25
"""A compaction into less of the limit would thin the stored summary for the sake of one request."""


def fit_requests(engine: object, session: ChatSession, served: Served) -> None:
    """Have `engine` send this turn's requests through an LLM that fits them."""
    for name, llm in engine_llms(engine):
        setattr(engine, name, EngineLLM(llm._llm if isinstance(llm, EngineLLM) else llm, session, served))


def raise_swallowed(engine: object) -> None:
    """Raise the `BudgetError` that `engine` has caught, and is about to store as "Empty Response"."""
    for _, llm in engine_llms(engine):
        if isinstance(llm, EngineLLM) and (error := llm._swallowed):
            llm._swallowed = None
            raise error


class EngineLLM(FittedLLM):
    """Wraps a chat engine's LLM for one turn, to fit its requests. `served` is that turn's history."""

    _session: ChatSession = PrivateAttr()
    _served: Served = PrivateAttr()
    _swallowed: BudgetError | None = PrivateAttr(default=None)

    def __init__(self, llm: LLM, session: ChatSession, served: Served) -> None:
        self._wrap(llm)
        self._session, self._served = session, served

    @property
    def metadata(self) -> LLMMetadata:
        # The history gives way to retrieved text, so the engine is not to split that text for its sake.
        metadata: LLMMetadata = self._llm.metadata
        size = metadata.context_window + self._served.prompt.tokens
        return metadata.model_copy(update={"context_window": size})

    def predict(self, prompt: BasePromptTemplate, **prompt_args: Any) -> str:
        try:
            reply: str = super().predict(prompt, **prompt_args)
        except BudgetError as error:
            self._swallow(error)
            raise
        return reply

    async def apredict(self, prompt: BasePromptTemplate, **prompt_args: Any) -> str:
        try:
            reply: str = await super().apredict(prompt, **prompt_args)
        except BudgetError as error:
            self._swallow(error)
            raise
        return reply

    def _swallow(self, error: BudgetError) -> None:
        self._swallowed = error
        self._session.failed_turn = True

    def _request(self, chats: Sequence[ChatMessage], tools: Sequence[Tool] | None) -> Request:
        return _EngineRequest(self._session, self._served, chats, tools)

    # A copy of the engine wraps its own LLM at its next turn.
    def __reduce__(self) -> tuple[Any, ...]:
        return _same, (self._llm,)

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Any:
        return self._llm


def _same(llm: LLM) -> LLM:
    return llm


class _EngineRequest(Request):
    def __init__(
        self, session: ChatSession, served: Served, chats: Sequence[ChatMessage], tools: Sequence[Tool] | None
    ) -> None:
        super().__init__(
            unpaid_fitter(session.window, session.options, session.limit), chats, tools, session.show
        )
        self._session, self._served = session, served

    def _report(self, sent: Sequence[ChatMessage]) -> None:
        # The memory has already shown the window of a request that goes unchanged.
        if list(map(plain_text, sent)) != list(map(plain_text, self._chats)):
            super()._report(sent)

    def _as_a_list(self, chats: Sequence[ChatMessage], reserved: int) -> list[ChatMessage]:
        sent = super()._fitted(chats, reserved)
        self._prompt = made_from(self._served.prompt, self._prompt)
        return sent

    def _fitted(self, chats: Sequence[ChatMessage], reserved: int) -> list[ChatMessage]:
        served, counter = self._served, self._fitter.counter
        texts, budget = served.texts(), self._fitter.budget - reserved
        start = len(chats) - len(texts)
        if start < 0 or self._tools or list(map(plain_text, chats[start:])) != texts:
            return self._as_a_list(chats, reserved)
        lead, rest = list(chats[:start]), chats[start + len(served.chats) :]
        added = sum(map(counter.message, to_messages(lead)))
        if (served.prompt.tokens + added) * (1 + counter.margin) <= budget:
            self._prompt = in_request(served.prompt, served.prompt.tokens + added, budget)
            return list(chats)
        taken = reserved + math.ceil(added * (1 + counter.margin))
        if taken <= self._fitter.budget * (1 - _LEAST_SHARE):
            with suppress(BudgetError):
                prompt, window = self._session.whole_prompt(served.question, taken)
                self._prompt = in_request(prompt, prompt.tokens + added, budget)
                return [*lead, *window]
        # Unlike the engine's copies, the window's own messages say which of them are pinned.
        return self._as_a_list([*lead, *served.chats, *rest], reserved)

    def answered(self, response: ChatResponse | None) -> None:
        """The memory hears the bill by itself."""
