"""Handles one call of a chain with memory: prepares its input, checks its requests and stores its reply."""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs

from langchain_ctxwin._compat import unobserved
from langchain_ctxwin.chain import Overhead
from langchain_ctxwin.convert import Copies, to_message
from langchain_ctxwin.limits import Limits
from langchain_ctxwin.rewording import plain
from langchain_ctxwin.schemas import request_schemas
from langchain_ctxwin.sessions import ServedSession
from langchain_ctxwin.shapes import Keys
from langchain_ctxwin.tracing import trace
from langchain_ctxwin.usage import harmless, report_calls
from langchain_ctxwin.watch import Call, Watcher
from shared_core.counters.base import Tool
from shared_core.engine.overflow import RETRIES, Recovery
from shared_core.errors import BudgetError, CtxwinError, warn
from shared_core.hosts.last_prompt import keep_last
from shared_core.hosts.whole_request import Limit, Size, most_kept, prompt_beside, too_large
from shared_core.messages import ORIGIN, SYSTEM_ROLES, Message
from shared_core.prompt import Prompt
from shared_core.prompt.parts import without_history

TURN = "__ctxwin_turn"
"""Where a gate finds its turn in the config. LangChain keeps a name with two underscores out of traces."""
_SLACK = 0.9
_QUOTED = 40


class _NeedsRoomError(BudgetError):
    """Stops a chain before a request that is too long."""


class Turn:
    """One call of a chain. `prepare` can be repeated; only `finish` or `stop` stores messages, once."""

    def __init__(
        self,
        session: ServedSession,
        keys: Keys,
        overhead: Overhead,
        limits: Limits,
        input: Any,
        arguments: Mapping[str, Any],
        model: str | None,
    ) -> None:
        self._session, self._keys, self._overhead, self._input = session, keys, overhead, input
        self._tools = overhead.schemas(arguments)
        self._question = keys.question(input)
        self._sent: list[BaseMessage] = []
        self._model, self._recovery = model, Recovery()
        self._watcher = Watcher(self._check, keep_calls=session.window.counter.margin > 0)
        self._known: dict[int, tuple[BaseMessage, Message]] = {}
        self._template = self._counted = self._added = self._needed = self._restarts = 0
        self._unstored = threading.Semaphore()
        self.limits = limits
        self.history: list[BaseMessage] = []
        """What the chain was given, between the system prompt and the question."""
        self.pinned: list[BaseMessage] = []
        """The part of it that is never left out."""
        self.answered = False
        self.refitted = False
        """Whether the last request that was shown had to be changed at its model."""

    def prepare(self, config: RunnableConfig) -> Any:
        """The chain's input, with the window in it."""
        window, overhead = self._session.window, self._overhead
        key = self._keys.question_key(self._input)
        template = overhead.template_tokens(window.counter, self._input, key, self._question)
        self._template = template
        expected = self._session.room.expected(correctable=overhead.has_model)
        wanted = template + max(0, expected - self.limits.reserved)
        if overhead.has_model and template > most_kept(window.budget):
            # Text in the input, such as documents, can still be cut at the model.
            asked = {key: self._input[key]} if key else None
            template = overhead.template_tokens(window.counter, asked, key, self._question)
        free = window.budget - template - sum(map(window.counter.message, self._question))
        kept = min(wanted - template, most_kept(free - window.counter.request(self._tools)))
        try:
            prompt = self._build(max(template + kept, self._needed) + self._recovery.reserved)
        except BudgetError:
            if not kept:
                raise
            prompt = self._build(max(template, self._needed) + self._recovery.reserved)
        self._prompt, self._sent = prompt, self._copies(prompt, self._session.copies)
        self._counted = self._session.counts.keep(prompt.messages)
        start, split = _history_span(prompt)
        self.history = self._sent[start:split]
        self.pinned = [self._sent[n] for n in range(start, split) if prompt.messages[n].pinned]
        self.show(config)
        return self._keys.chain_input(self._input, list(self._sent), split, as_text=overhead.wants_text)

    def show(self, config: RunnableConfig, refitted: Prompt | None = None) -> None:
        """Report the prompt, or its `refitted` version, to `last_prompt` and to tracers."""
        self.refitted = refitted is not None
        keep_last(self._session.window, refitted or self._prompt)
        trace(refitted or self._prompt, config)

    def bare(self) -> Prompt:
        """The prompt of a request that has only the pinned part of the history."""
        return without_history(self._prompt, *_history_span(self._prompt))

    @contextmanager
    def attempt(self, config: RunnableConfig) -> Iterator[RunnableConfig]:
        """The config to run the chain with. An overflow that can be retried leaves `answered` False."""
        try:
            yield merge_configs(config, {"callbacks": [self._watcher], "configurable": {TURN: self}})
        except Exception as error:
            if not self._watcher.repeatable:
                raise
            if not isinstance(error, _NeedsRoomError):
                self._recovery.after(error, self._prompt)
        else:
            self.answered = True

    @property
    def asked(self) -> str:
        """The text of the last message that the chain was given."""
        return _last_text(self._prompt)

    def converted(self, messages: Sequence[BaseMessage]) -> list[Message]:
        """`messages` as the core's. Plain text that the window handed out is not converted again."""
        return [
            known[1] if (known := self._known.get(id(m))) and m.content is known[1].content else _core(m)
            for m in messages
        ]

    def measure(self, messages: Sequence[BaseMessage], tools: Sequence[Tool], limit: Limit) -> Size:
        """The size of a request. What the chain added to it is noted, for the next turns to leave room."""
        counter = self._session.window.counter
        if limit.counter.name != counter.name:
            return limit.size(self.converted(messages), tools)
        size = limit.size(self.converted(messages), tools, self._session.counts.of)
        added = size.tokens - self._counted - counter.request(self._tools)
        if added < size.usable:  # No room would help the rest.
            self._added = max(self._added, math.ceil(added * (1 + counter.margin)) - self._template)
        return size

    def history_within(self, tokens: int, limit: Limit) -> tuple[list[BaseMessage], str, Prompt]:
        """Rebuild the history in about `tokens`. Returns it, the new value of `asked`, and the prompt."""
        window, messages = self._session.window, self._prompt.messages
        start, _ = _history_span(self._prompt)
        beside = limit.size([*messages[:start], *self._question], self._tools)
        budget = (beside.tokens + tokens) * limit.tokens // max(1, beside.usable)
        prompt = self._build(max(0, window.budget - budget), lasting=limit is self.limits.main)
        start, split = _history_span(prompt)
        return self._copies(prompt, Copies())[start:split], _last_text(prompt), prompt

    def restart_if_it_helps(self, messages: Sequence[BaseMessage], size: Size, limit: Limit) -> None:
        """Raise to run the chain again with less history, if that could make the request fit."""
        if (
            self._watcher.repeatable
            and self._restarts < RETRIES
            and self._history_tokens(messages) > size.excess
        ):
            budget = (self._prompt.tokens - size.excess) * min(1, size.usable / limit.tokens)
            self._needed = self._session.window.budget - int(budget * _SLACK)
            self._restarts += 1
            raise _NeedsRoomError("The request is too long, so the chain runs again with less history.")

    def _check(self, call: Call) -> None:
        """Measure a call to a model that is out of sight, if it is about this conversation."""
        size, limit, held = Size(0, 0), self.limits.main, 0
        with harmless():
            held = self._history_tokens(call.messages)
            if held or _quotes(call.messages, self._sent[-1:]):
                size = self.measure(call.messages, request_schemas(call.arguments), limit)
        if size.excess <= 0:
            return
        if held <= size.excess:
            raise too_large(size, limit)
        self.restart_if_it_helps(call.messages, size, limit)
        warn(
            "A request was over max_tokens, and the chain could not be run again. Later turns leave more "
            "room. Make the model a step of the chain, not part of a function, to have each request fitted."
        )

    def _history_tokens(self, request: Sequence[BaseMessage]) -> int:
        """What the history takes, if `request` has its end in any form."""
        if not _quotes(request, plain(self.history)[-1:]):
            return 0
        return sum(map(self._session.counts.of, self.converted(self.history)))

    def _build(self, reserved: int, *, lasting: bool = True) -> Prompt:
        """With `lasting`, the log may be compacted for this room, unless it is very small."""
        window = self._session.window
        lasting = lasting and reserved <= self._template + most_kept(window.budget - self._template)
        with unobserved():
            return prompt_beside(window, self._question, self._tools, reserved, compact=lasting)

    def _copies(self, prompt: Prompt, copies: Copies) -> list[BaseMessage]:
        made = copies.of(prompt.messages)
        self._known.update(zip(map(id, made), zip(made, prompt.messages, strict=True), strict=True))
        return made

    def streamed(self) -> None:
        """Note that the caller has received a chunk, so the call can no longer be retried."""
        self._watcher.repeatable = False

    def finish(self, output: Any) -> None:
        """Store the question and the answer, both or neither."""
        self._session.room.note(self._added)
        report_calls(self._session.window, self._watcher.calls, self._model)
        self._store(self._keys.answer(output, self._sent))

    def stop(self, shown: Any, cause: BaseException) -> None:
        """Store the question and the part of the answer that was `shown` before the stream ended.

        After an error with no text shown, nothing is stored, so that the call can be retried.
        """
        answer = self._keys.partial_answer(shown, self._sent)
        if answer or not isinstance(cause, Exception):
            try:
                self._store(answer)
            except CtxwinError as error:
                # To raise would hide `cause`, and undo a cancellation.
                warn(f"The stopped turn was not stored: {error}")

    def _store(self, answer: Sequence[Message]) -> None:
        # A stream may be cancelled while `finish` runs on another thread.
        if self._unstored.acquire(blocking=False):
            self._session.window.add_many([*self._question, *answer])


def _is_pending(message: Message) -> bool:
    written = message.metadata.get(ORIGIN) not in (None, "shortened", "reshaped")
    return message.seq is None and not written and message.role not in SYSTEM_ROLES


def _history_span(prompt: Prompt) -> tuple[int, int]:
    """Where the history is: after the system prompt, and before the question."""
    messages = prompt.messages
    split = next((n for n, m in enumerate(messages) if _is_pending(m)), len(messages))
    return next((n for n in range(split) if messages[n].role not in SYSTEM_ROLES), split), split


def _last_text(prompt: Prompt) -> str:
    return prompt.messages[-1].text if prompt.messages else ""


def _core(message: BaseMessage) -> Message:
    return to_message(message, to_store=False)


def _quotes(request: Sequence[BaseMessage], messages: Sequence[BaseMessage]) -> bool:
    """Whether `request` has the start of one of `messages`, in whatever form the chain gave it."""
    starts = [_core(message).text.partition("\n")[0][:_QUOTED] for message in messages]
    return any(start in str(message.content) for start in starts if start for message in reversed(request))
