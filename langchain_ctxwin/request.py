"""Fits one model call inside a chain, rebuilding the history to leave room for what the chain added."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages, get_buffer_string
from langchain_core.prompt_values import PromptValue, StringPromptValue
from langchain_core.runnables import RunnableConfig

from langchain_ctxwin.convert import to_send
from langchain_ctxwin.rewording import plain
from langchain_ctxwin.schemas import request_schemas
from langchain_ctxwin.turn import Turn
from shared_core.engine.overflow import Recovery
from shared_core.errors import BudgetError
from shared_core.hosts.rewording import has_recalled
from shared_core.hosts.whole_request import Size, cut_to_fit, history_room
from shared_core.prompt import Prompt
from shared_core.prompt.parts import in_request, with_cut

Messages = list[BaseMessage]
Place = Callable[[Messages], Messages]
"""A function that returns the request with its history replaced by the given messages."""

_REBUILDS = 4


class Request:
    """One model call. `fitted` gives the model's input, and a smaller one after each refused `attempt`."""

    def __init__(
        self,
        turn: Turn,
        model: BaseLanguageModel[Any],
        input: Any,
        arguments: Mapping[str, Any],
        config: RunnableConfig,
    ) -> None:
        self._config = config
        self._turn, self._input, self._recovery = turn, input, Recovery()
        self._tools = request_schemas({**(getattr(model, "model_kwargs", None) or {}), **arguments})
        self._whole = self._limit = turn.limits.of(model, arguments)
        self._size = Size(0, 0)
        self.repeatable = True
        """False once a chunk has gone out."""

    def fitted(self) -> Any:
        messages = _messages(self._input)
        self._size = self._turn.measure(messages, self._tools, self._limit)
        if self._size.excess <= 0:
            if self._turn.refitted and _place_of(self._turn.history, messages):
                self._turn.show(self._config)
            return self._input
        history: Messages = []
        if place := _place_of(self._turn.history, messages):
            history, messages, prompt = self._rebuilt(place)
        else:
            self._turn.restart_if_it_helps(messages, self._size, self._limit)
            prompt = self._turn.bare()
        own, whole = set(map(id, history)), self._turn.converted(messages)
        added = [n for n, message in enumerate(messages) if id(message) not in own]
        short = cut_to_fit(whole, added, self._tools, self._limit)
        self._size = self._limit.size(short, self._tools)
        count = self._limit.counter.message
        cut = sum(count(whole[n]) - count(short[n]) for n in added if short[n] is not whole[n])
        self._turn.show(
            self._config, with_cut(in_request(prompt, self._size.tokens, self._limit.tokens), cut)
        )
        messages = [
            m if new is old else to_send(new) for m, old, new in zip(messages, whole, short, strict=True)
        ]
        return messages[0].content if isinstance(self._input, str | StringPromptValue) else messages

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Wrap a model call. An overflow that can be retried is swallowed, and lowers the limit."""
        try:
            yield
        except Exception as error:
            if not self.repeatable:
                raise
            tokens = self._size.tokens * self._limit.tokens // max(1, self._size.usable)
            self._recovery.after(error, Prompt((), tokens, self._limit.tokens, None, list))
            self._limit = replace(self._whole, tokens=self._whole.tokens - self._recovery.reserved)

    def _rebuilt(self, place: Place) -> tuple[Messages, Messages, Prompt]:
        """The history that fits, the request with it, and the prompt that it is of."""
        beside = self._measured(self._asking(place([]), None))
        room = history_room(beside)
        most = beside.tokens + room
        with suppress(BudgetError):  # Too little room for any prompt.
            for _ in range(_REBUILDS):
                history, question, prompt = self._turn.history_within(room, self._limit)
                request = self._asking(place(history), question)
                size = self._measured(request)
                excess = size.excess if beside.excess <= 0 else size.tokens - most
                if excess <= 0:
                    return history, request, prompt
                room -= max(excess, room // 10)
        return self._turn.pinned, self._asking(place(self._turn.pinned), None), self._turn.bare()

    def _asking(self, request: Messages, question: str | None) -> Messages:
        """Where roles alternate, recalled text is part of the question, and changes with the history."""
        old = self._turn.asked
        if not has_recalled(old):
            return request
        new = question if question and question.endswith(plain(old)) else plain(old)
        return [_replaced(message, old, new) for message in request]

    def _measured(self, messages: Messages) -> Size:
        return self._limit.size(self._turn.converted(messages), self._tools)


def _messages(input: Any) -> Messages:
    if isinstance(input, PromptValue):
        return input.to_messages()
    if isinstance(input, str):
        return [HumanMessage(input)]
    return [input] if isinstance(input, BaseMessage) else convert_to_messages(input)


def _place_of(history: Messages, request: Messages) -> Place | None:
    """Where `history` is in `request`: as messages or as a transcript, with or without recalled text."""
    forms: tuple[Callable[[Any], Any], ...] = (lambda value: value, plain)
    places = (find(history, request, form) for find in (_as_messages, _as_transcript) for form in forms)
    return next(filter(None, places), None) if history else None


def _as_messages(history: Messages, request: Messages, form: Callable[[Any], Any]) -> Place | None:
    wanted, found = _said(form(history)), _said(request)
    start = next((n for n in range(len(found)) if found[n : n + len(wanted)] == wanted), None)
    if start is None or not wanted:
        return None
    return lambda other: [*request[:start], *form(other), *request[start + len(wanted) :]]


def _as_transcript(history: Messages, request: Messages, form: Callable[[Any], Any]) -> Place | None:
    text = form(get_buffer_string(history))
    n = next((n for n, m in enumerate(request) if isinstance(m.content, str) and text in m.content), None)
    if n is None:
        return None
    return lambda other: [
        *request[:n],
        _replaced(request[n], text, form(get_buffer_string(other))),
        *request[n + 1 :],
    ]


def _replaced(message: BaseMessage, old: str, new: str) -> BaseMessage:
    if not (isinstance(message.content, str) and old in message.content):
        return message
    return message.model_copy(update={"content": message.content.replace(old, new, 1)})


def _said(messages: Sequence[BaseMessage]) -> list[tuple[str, Any]]:
    return [(message.type, message.content) for message in messages]
