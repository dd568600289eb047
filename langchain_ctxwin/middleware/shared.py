"""The state that all runs of one middleware share: its store, fitters and caches."""

from collections.abc import Mapping, Sequence
from operator import is_
from typing import Any, NamedTuple

from langchain.agents.middleware.types import ModelRequest
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable

from langchain_ctxwin.facts import Facts, facts_of
from langchain_ctxwin.middleware.identity import key_of, named
from langchain_ctxwin.middleware.last_prompts import LastPrompts
from langchain_ctxwin.middleware.message_cache import Reader
from langchain_ctxwin.middleware.requests import Schemas
from langchain_ctxwin.middleware.swaps import options_for
from langchain_ctxwin.models import core_options
from langchain_ctxwin.server_history import check_server_history
from shared_core.hosts import Fitter
from shared_core.hosts.bookmark import edited_from
from shared_core.hosts.thread_fitter import ThreadFitter
from shared_core.messages import Message
from shared_core.options.settings import session_key
from shared_core.prompt import Prompt
from shared_core.records import SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.stores import open_store
from shared_core.stores.memory import MemoryStore

_SIZES = ("model", "counter", "max_tokens", "reserved_tokens")
_CACHED_MODELS = 16
_CACHED_THREADS = 4096


class Thread(NamedTuple):
    key: SessionKey
    messages: list[Message]


class Shared:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = dict(options)
        self._ids = {name: self._options.pop(name, None) for name in ("session_id", "user_id")}
        session_key(self._ids["session_id"] or "default", self._ids["user_id"])
        given = self._options.pop("store", None)
        # Made first to check the options, so that a mistake leaves no store open.
        unsized = _before_any_model(self._options)
        ThreadFitter(unsized, None if given is None else MemoryStore())
        self.store = None if given is None else open_store(given)
        self._owns_store = self.store is not given
        self._newest = ThreadFitter(unsized, self.store)
        self._by_model: BoundedCache[tuple[Any, ...], ThreadFitter] = BoundedCache(_CACHED_MODELS)
        self._by_thread: BoundedCache[SessionKey, ThreadFitter] = BoundedCache(_CACHED_THREADS)
        self._refitters: BoundedCache[tuple[Any, Any], Fitter] = BoundedCache(_CACHED_MODELS)
        self._first: Facts | None = None
        self._reader, self._state_reader, self.schemas = Reader(), Reader(), Schemas()
        self.last = LastPrompts(self.store)

    def thread(self, messages: Sequence[BaseMessage], context: object) -> Thread:
        """The thread of the run in progress."""
        return self.read(key_of(messages, context, self._ids, stored=self.store is not None), messages)

    def read(self, key: SessionKey, messages: Sequence[BaseMessage]) -> Thread:
        # Conversations with no thread id share a key.
        opening = str(getattr(messages[0], "content", ""))[:200] if messages else ""
        return Thread(key, self._reader.read((key, opening), messages))

    def fitter(self, key: SessionKey, model: Runnable[Any, Any] | None = None) -> ThreadFitter:
        """The fitter for `model`, which another middleware may change from call to call.

        Outside a model call, it is the one that served the thread last.
        """
        if model is None:
            return self._by_thread.get(key) or self._newest
        self._first = self._first or facts_of(model)
        # The user's figures are for the agent's own model, whose window they may know better than we do.
        own = facts_of(model) == self._first
        options = core_options if own else options_for
        sized = options({**self._options, "summarizer": None}, model)
        mark = (sized.get("model"), sized.get("max_tokens"), sized.get("cache_breakpoints"))

        def make() -> ThreadFitter:
            check_server_history(model)
            return ThreadFitter(options(self._options, model), self.store)

        fitter = self._by_model.use(mark, make)
        self._by_thread.put(key, fitter)
        self._newest = fitter
        return fitter

    def refitter(self, model: Runnable[Any, Any]) -> Fitter:
        """A fitter for a model that was swapped in later. It calls no model, so it may run on the loop."""
        sizes = {name: value for name, value in self._options.items() if name in _SIZES}
        if isinstance(policy := self._options.get("policy"), str):  # A policy object may call a model.
            sizes["policy"] = policy
        sized = options_for(sizes, model)
        return self._refitters.use((sized.get("model"), sized.get("max_tokens")), lambda: Fitter(**sized))

    def traced(self, key: SessionKey, request: ModelRequest[Any], messages: list[Message]) -> list[Message]:
        """The request's `messages`, with each that an earlier middleware edited linked to its original."""
        state = request.state.get("messages", [])
        if all(map(is_, request.messages, state)):
            return messages
        sources = dict(zip(map(_id, state), self._state_reader.read(key, state), strict=True))
        sources.pop(None, None)
        return [
            edited_from(sources.get(_id(given), message), message)
            for given, message in zip(request.messages, messages, strict=True)
        ]

    def name(self, context: object) -> SessionKey:
        """The key under which the running thread's last prompt is kept."""
        return key_of((), context, self._ids, stored=False)

    def last_prompt(self, thread_id: object, user_id: object) -> Prompt | None:
        return self.last.get(named(thread_id, user_id, self._ids))

    def close(self) -> None:
        if self.store is not None and self._owns_store:
            self.store.close()


def _id(message: object) -> str | None:
    return getattr(message, "id", None)


def _before_any_model(options: Mapping[str, Any]) -> dict[str, Any]:
    """`options` without what only a request's model can settle."""
    known = core_options(options)
    most = known.get("max_tokens")
    of_the_window = most is None or (isinstance(most, float) and 0 < most <= 1)
    if of_the_window and options.get("model") is None:
        return {**known, "max_tokens": None, "reserved_tokens": 0}
    return known
