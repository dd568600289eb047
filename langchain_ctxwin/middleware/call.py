"""Handles one model call of an agent: fits the request, retries an overflow and records the reply."""

from typing import Any

from langchain.agents.middleware.types import ExtendedModelResponse, ModelRequest, ModelResponse
from langchain_core.messages import BaseMessage
from langgraph.types import Command

from langchain_ctxwin._compat import unobserved
from langchain_ctxwin.convert import to_message
from langchain_ctxwin.facts import facts_of
from langchain_ctxwin.middleware.identity import outer_thread
from langchain_ctxwin.middleware.message_cache import converted
from langchain_ctxwin.middleware.requests import fitted_request
from langchain_ctxwin.middleware.shared import Shared
from langchain_ctxwin.middleware.swaps import Swappable, model_of
from langchain_ctxwin.tracing import trace
from langchain_ctxwin.usage import author_of, billed_for, harmless, is_countable, same_model
from shared_core.engine.overflow import Recovery
from shared_core.hosts.request_fitter import refit
from shared_core.prompt import Prompt
from shared_core.prompt.parts import made_from

BOOKMARK = "ctxwin_bookmark"
Answer = ModelResponse[Any] | ExtendedModelResponse[Any]


class Call:
    def __init__(self, shared: Shared, request: ModelRequest[Any]) -> None:
        self._shared, self._request, self._recovery = shared, request, Recovery()
        self._refitted: Prompt | None = None
        self._swapped_recovery = Recovery()
        self._saved: Any = request.state.get(BOOKMARK, "")

    def prepare(self) -> ModelRequest[Any]:
        """The request to send. After `refused`, a smaller one."""
        shared, request = self._shared, self._request
        context = getattr(request.runtime, "context", None)
        self._key, messages = shared.thread(request.messages, context)
        self._name = shared.name(context)
        self._inside = outer_thread(self._key)
        messages = self._messages = shared.traced(self._key, request, messages)
        self._fitter, self._refitted = shared.fitter(self._key, model_of(request)), None
        self._tools = shared.schemas.of(request, self._fitter.counter)
        system = to_message(request.system_message, to_store=False) if request.system_message else None
        reserved = self._recovery.reserved
        with unobserved():
            if self._fitter.keeps_notes:
                # A copy that differs erases the thread's notes, which must come before they are read.
                self._mirror([], self._saved)
            self._prompt, self._bookmark = self._fitter.fit(
                self._key, messages, self._saved, system=system, tools=self._tools, reserved_tokens=reserved
            )
        self._show(self._prompt)
        return Swappable.of(fitted_request(request, system, self._prompt.messages), self._refit)

    def _refit(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        """`request`, which a later middleware gave another model, made to fit that one."""
        fitter = self._shared.refitter(model_of(request))
        given = [*filter(None, [request.system_message]), *request.messages]
        messages = [converted(message, n) for n, message in enumerate(given)]
        tools = self._shared.schemas.of(request, fitter.counter)
        counter, reserved, self._refitted = fitter.counter, self._swapped_recovery.reserved, None
        tokens = counter.request(tools, system=bool(request.system_message)) + sum(
            map(counter.message, messages)
        )
        if tokens * (1 + counter.margin) <= fitter.budget - reserved:
            return request
        self._refitted, sent = refit(fitter, messages, tools, reserved)
        self._show(made_from(self._prompt, self._refitted))
        whole = ModelRequest.override(request, system_message=None, messages=given)
        return fitted_request(whole, None, sent)

    def _show(self, prompt: Prompt) -> None:
        self._shared.last.keep(self._name, self._key, prompt, self._request.state.get("messages", ()))
        trace(prompt)

    def refused(self, error: Exception) -> None:
        """Raise, unless `error` is an overflow that a smaller request may cure."""
        if self._refitted:
            self._swapped_recovery.after(error, self._refitted)
        else:
            self._recovery.after(error, self._prompt)

    def finish(self, response: ModelResponse[Any]) -> Answer:
        if self._fitter.counter.margin and response.result:
            self._report(response.result[0])
        if self._fitter.keeps_times:
            replies = [converted(reply, n) for n, reply in enumerate(response.result, len(self._messages))]
            with unobserved():
                self._bookmark = self._fitter.answered(self._key, self._messages + replies, self._bookmark)
        self._mirror(response.result, self._bookmark)
        if self._bookmark == self._saved:
            return response
        return ExtendedModelResponse(response, Command(update={BOOKMARK: self._bookmark}))

    def _mirror(self, replies: list[BaseMessage], bookmark: str) -> None:
        if self._shared.store is not None:
            # An outer middleware may have changed the request's messages, but the state is the history.
            history = [*self._request.state["messages"], *replies]
            head = self._fitter.mirror(*self._shared.read(self._key, history), bookmark, inside=self._inside)
            self._shared.last.copied(self._name, self._key, head)

    def _report(self, reply: BaseMessage) -> None:
        with harmless():
            # An inner middleware may have fallen back on another model.
            ours = same_model(facts_of(self._request.model).name, author_of(reply))
            if ours and not self._refitted and billed_for(reply) and is_countable(self._tools):
                self._fitter.report_usage(self._prompt.messages, billed_for(reply), self._tools)
