"""`ContextWindowHistory`, the only entry point built on LangChain's deprecated chat history class."""

import threading
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from langchain_core.messages import BaseMessage
from typing_extensions import Unpack

from langchain_ctxwin._compat import BaseChatMessageHistory, unobserved
from langchain_ctxwin.convert import Copies, as_given, as_list, to_messages
from langchain_ctxwin.external import mirrored
from langchain_ctxwin.keywords import HistoryOptions
from langchain_ctxwin.models import core_options
from langchain_ctxwin.tracing import trace
from langchain_ctxwin.usage import report_exchange
from shared_core import ContextWindow
from shared_core.errors import InvalidOptionError, warn, whole_number
from shared_core.hosts.last_prompt import keep_last, last_of
from shared_core.hosts.returned_prompt import Receipt, set_history
from shared_core.messages import ORIGIN, Message
from shared_core.prompt import Prompt
from shared_core.records import SessionKey
from shared_core.runtime.replay import once
from shared_core.runtime.threads import off_loop
from shared_core.stores.read_scope import one_read

MAX_DEFAULT_HEADROOM = 2000
_LONGEST_CALL = timedelta(minutes=10)
"""A view that is older belongs to no running call, and may hold what has since expired or been forgotten."""


class ContextWindowHistory(BaseChatMessageHistory):
    """A chat history whose `messages` fit a token budget, while the whole log stays in the store.

    It cannot see the coming question, so it keeps `headroom` tokens free: by default a tenth of the
    budget, and at most 2,000. `options` are those of `ContextWindow`. `store` may also be a chat history
    of the user's own, and then `sidecar` says where ctxwin's data goes. A session that is empty starts with
    `messages`.
    """

    def __init__(
        self,
        *,
        messages: Sequence[Any] | None = None,
        headroom: int | None = None,
        **options: Unpack[HistoryOptions],
    ) -> None:
        if headroom is not None:
            whole_number("headroom", headroom, least=0)
        first = [] if messages is None else to_messages(as_list(messages))
        known = mirrored(core_options(options))
        self._window = ContextWindow(**known)
        self._model, self._learns = known.get("model"), self._window.counter.margin > 0
        budget = self._window.budget
        self._headroom = min(budget // 10, MAX_DEFAULT_HEADROOM) if headroom is None else headroom
        if self._headroom >= budget:
            self._window.close()
            raise InvalidOptionError(
                f"headroom ({headroom:,}) leaves nothing of the budget of {budget:,}. "
                "Lower it or raise max_tokens."
            )
        self._key = SessionKey(self._window.user_id, self._window.session_id)
        self._written: Message | None = None
        self._copies = Copies()
        self._lock = threading.RLock()
        # RunnableWithMessageHistory reads twice and finds the question by the difference in length, so the
        # view must hold still between writes of our own.
        self._view: Sequence[Message] | None = None
        self._untraced: Prompt | None = None
        self._refreshes = self._epoch = 0
        self._clock = self._window._log.now
        self._built = self._clock()
        self._in_memory = known.get("store") is None
        if first:
            try:
                self._start_with(first)
            except BaseException:
                self._window.close()
                raise

    def __eq__(self, other: object) -> bool:
        """As in LangChain, histories in memory compare by what they hold, and stored ones by identity."""
        if not (isinstance(other, ContextWindowHistory) and self._in_memory and other._in_memory):
            return NotImplemented
        return self._key == other._key and self.all_messages() == other.all_messages()

    # By identity, so that a history stays a key of its own in a dict or a set.
    __hash__ = object.__hash__

    @property
    def window(self) -> ContextWindow:
        """The underlying `ContextWindow`. The next read of `messages` shows what is written through it."""
        self.refresh()
        return self._window

    @property
    def messages(self) -> list[BaseMessage]:
        """Copies of the messages to send: the part of the history that fits, and any summary."""
        with self._lock:
            view, now = self._view, self._clock()
            if view is None or now - self._built > _LONGEST_CALL:
                # An async call drops the lock while it waits for the summarizer, so a write may come between.
                before = once((self, "refreshes"), lambda: self._refreshes)
                view = self._build()
                if before == self._refreshes:
                    self._view, self._built = view, now
            # One view is one request, however often it is read, and its first reader may be in no run.
            untraced, self._untraced = self._untraced, None
        if untraced and not trace(untraced) and self._view is view:
            self._untraced = untraced
        return self._copies.of(view)

    @messages.setter
    def messages(self, messages: Sequence[Any]) -> None:
        """Make `messages` the log. If they start with the window, only add what follows it."""
        converted = to_messages(as_list(messages))
        with self._lock:
            view = self._view
            self.refresh()
            self._written = None
            set_history(self._window, converted, Receipt(self._epoch, view) if view else None)

    def last_prompt(self) -> Prompt | None:
        """The prompt behind the last read of `messages`. None once part of it is deleted."""
        return last_of(self._window)

    def all_messages(self) -> list[BaseMessage]:
        """Every stored message, including those that have left the prompt."""
        return [as_given(message) for message in self._window.history()]

    def add_messages(self, messages: Sequence[Any]) -> None:
        """Store all of `messages`, or none."""
        given = as_list(messages)
        converted = to_messages(given)
        with self._lock:
            view = self._view
            self.refresh()
            stored = self._window.add_many(converted)
            self._written = stored[-1] if stored else None
        if self._learns and view is not None:
            report_exchange(self._window, view, given, self._model)

    def clear(self) -> None:
        """Delete the session's messages and summaries."""
        with self._lock:
            self.refresh()
            self._window.clear()

    def refresh(self) -> None:
        """Let the next read of `messages` show what other writers have added."""
        self._view = self._untraced = None
        self._refreshes += 1

    def close(self) -> None:
        """Close the store, unless you passed it in as an object."""
        self._window.close()

    async def aget_messages(self) -> list[BaseMessage]:
        """Async version of `messages`."""
        return await off_loop(lambda: self.messages)

    async def aall_messages(self) -> list[BaseMessage]:
        """Async version of `all_messages`."""
        return await off_loop(self.all_messages)

    async def aadd_messages(self, messages: Sequence[Any]) -> None:
        """Async version of `add_messages`."""
        await off_loop(self.add_messages, messages)

    async def aclear(self) -> None:
        """Async version of `clear`."""
        await off_loop(self.clear)

    async def aclose(self) -> None:
        """Async version of `close`."""
        await off_loop(self.close)

    def _start_with(self, first: Sequence[Message]) -> None:
        """A stored session is opened again and again with the same `messages`, and keeps what it has."""
        held = self._window.history()
        if any((a.role, a.text) != (b.role, b.text) for a, b in zip(held, first, strict=False)):
            warn(
                "The session already starts with other messages, so messages= was not stored. "
                "Assign to history.messages to replace them."
            )
        elif new := first[len(held) :]:
            self._window.add_many(new)

    @one_read
    def _build(self) -> Sequence[Message]:
        window = self._window
        head, newest = once((self, "head"), window.head), self._written
        if newest is None or newest.seq != head.seq or newest.created_at is not head.time:
            newest = next((entry.message for entry in window.store.fetch(self._key, [head.seq])), None)
        self._epoch = head.epoch
        asked = newest is not None and newest.role == "user"
        with unobserved():
            prompt = window.build(reserved_tokens=0 if asked else self._headroom)
        keep_last(window, prompt)
        view, self._untraced = prompt.messages, prompt
        # The results of open tool calls are the chain's next input; a placeholder would answer them twice.
        while view and view[-1].metadata.get(ORIGIN) == "placeholder":
            view = view[:-1]
        return view
