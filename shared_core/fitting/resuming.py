"""Fitting the threads of a host that keeps a bookmark beside each list, such as a graph with state."""

import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from shared_core.counters.base import Tool
from shared_core.errors import InvalidOptionError, StoreError, warn
from shared_core.fitting.lanes import Lanes, lead_of
from shared_core.fitting.mirror import Mirror, Overlay
from shared_core.messages import Message
from shared_core.options import settings_from
from shared_core.pipeline.usage import report_usage
from shared_core.prompt import Prompt
from shared_core.records import SessionKey
from shared_core.steps import counted
from shared_core.stores.base import Store
from shared_core.stores.memory import MemoryStore
from shared_core.window import ContextWindow

_CACHED_SYSTEM_PROMPTS = 16


class Fitted(NamedTuple):
    prompt: Prompt
    bookmark: str
    """For the host to keep with the list, and to give back with it."""


class ThreadFitter:
    """The list is the log, whatever branch it is on. `store` only holds copies, for long-term recall."""

    def __init__(self, options: Mapping[str, Any], store: Store | None = None) -> None:
        settings = self._settings = settings_from(options)
        if settings.long_term and store is None:
            raise InvalidOptionError("long_term needs a store to hold the user's other threads. Give store=.")
        self.counter = settings.counter
        self._options = {**options, "embeddings": settings.embedder}
        self._mirror = None if store is None else Mirror(store, settings)
        self._lanes = Lanes(settings, lambda key: MemoryStore() if store is None else Overlay(store, key))
        self._counted = lru_cache(_CACHED_SYSTEM_PROMPTS)(lambda system: counted(system, settings.counter))
        self._reading = threading.Lock()

    def fit(
        self,
        key: SessionKey,
        messages: Sequence[Message],
        bookmark: str = "",
        *,
        system: Message | None = None,
        tools: Sequence[Tool] = (),
        reserved_tokens: int = 0,
    ) -> Fitted:
        """In the prompt, a message's `seq` is its position in `messages`, from 1. `system` has none."""
        lead = [*([self._counted(system)] if system else []), *lead_of(messages, self.counter)]
        with self._lanes.holding(key, messages) as lane:
            log = lane.engine.log
            lane.bookmarks.resume(log, lane.messages, bookmark)
            prompt = lane.engine.build((), None, tools, reserved_tokens, lead)
            return Fitted(prompt, lane.bookmarks.newest(log, lane.messages))

    def window(self, key: SessionKey, messages: Sequence[Message]) -> ContextWindow:
        """A window for searching and reading `messages`, numbered as in a prompt."""
        # Tools run side by side, and each would get a copy of a lane that it found busy.
        with self._reading, self._lanes.holding(key, messages) as lane:
            own = {"store": lane.engine.log.store, "session_id": key.session_id, "user_id": key.user_id}
        return ContextWindow(**{**self._options, **own})

    def mirror(self, key: SessionKey, messages: Sequence[Message]) -> None:
        """Make `messages` the thread's session in the store, if there is one."""
        if self._mirror is None:
            return
        try:
            self._mirror.write(key, messages)
        except StoreError as error:
            # The host has the messages, and the reply among them is already paid for.
            warn(f"The thread was not copied to the store, and will be at its next model call: {error}")

    def report_usage(self, sent: Sequence[Message], prompt_tokens: int, tools: Sequence[Tool] = ()) -> None:
        report_usage(self._settings, sent, prompt_tokens, tools, whole=True)
