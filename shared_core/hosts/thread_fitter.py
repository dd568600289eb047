"""Fit threads to the budget, for a host that saves a bookmark with each one, as LangGraph does."""

import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from shared_core.counters.base import Tool
from shared_core.engine.build.usage import report_usage
from shared_core.engine.modes import open_log
from shared_core.errors import InvalidOptionError, StoreError, warn
from shared_core.hosts.bookmark import Parts, parts_of
from shared_core.hosts.first_seen import Dated, Dates
from shared_core.hosts.list_cache import Lane, Lanes, lead_of
from shared_core.hosts.notes_sync import Trails
from shared_core.hosts.thread_copy import Mirror, Overlay
from shared_core.messages import Message
from shared_core.options.settings import settings_from
from shared_core.prompt import Prompt
from shared_core.records import Head, SessionKey
from shared_core.runtime.replay import once
from shared_core.stores.base import Store
from shared_core.stores.memory import MemoryStore
from shared_core.strategies.steps import counted
from shared_core.window import ContextWindow

_CACHED_SYSTEM_PROMPTS = 16


class Fitted(NamedTuple):
    prompt: Prompt
    bookmark: str
    """A string for the host to save with the list, and to pass to the next `fit`."""


class ThreadFitter:
    """Builds prompts from the host's list alone. `store` only holds copies, for long-term recall."""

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
        self._dates = Dates(settings.rules) if settings.rules and settings.rules.expires else None
        self._trails = Trails()
        self.keeps_times, self.keeps_notes = self._dates is not None, settings.notes is not None
        self._now = open_log(MemoryStore(), SessionKey(None, "clock"), settings).now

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
        """Fit a thread's `messages`. In the prompt, `seq` is a position in them; `system` has none."""
        lead = [*([self._counted(system)] if system else []), *lead_of(messages, self.counter)]
        saved = parts_of(bookmark)
        dated = self._dated(key, messages, saved.times, keep=True)
        with self._lanes.holding(key, dated.messages) as lane:
            log = lane.engine.log
            lane.bookmarks.resume(log, lane.messages, saved.summary)
            trail = once((self, "notes"), partial(self._renew_notes, lane, saved.trail))
            prompt = lane.engine.build((), None, tools, reserved_tokens, lead)
            return Fitted(
                prompt, Parts(lane.bookmarks.newest(log, lane.messages), trail, dated.times).joined()
            )

    def answered(self, key: SessionKey, messages: Sequence[Message], bookmark: str) -> str:
        """Add to `bookmark` the time of the reply that ends `messages`: the next prompt may be weeks away."""
        saved = parts_of(bookmark)
        times = self._dated(key, messages, saved.times, keep=True).times
        # From here on, a host that gives the earlier times has gone back, and is not retrying.
        self._dated(key, messages, times, keep=True)
        return saved._replace(times=times).joined()

    def window(self, key: SessionKey, messages: Sequence[Message], bookmark: str = "") -> ContextWindow:
        """A window for searching and reading `messages`, numbered as in a prompt."""
        messages = self._dated(key, messages, parts_of(bookmark).times, keep=True).messages
        # Tools run side by side, and each would get a copy of a lane that it found busy.
        with self._reading, self._lanes.holding(key, messages) as lane:
            own = {"store": lane.engine.log.store, "session_id": key.session_id, "user_id": key.user_id}
        return ContextWindow(**{**self._options, **own})

    def mirror(
        self, key: SessionKey, messages: Sequence[Message], bookmark: str = "", *, inside: str | None = None
    ) -> Head | None:
        """Copy `messages` to the store, if there is one. For a sub-agent, `inside` is the outer thread."""
        if self._mirror is None:
            return None
        try:
            return self._mirror.write(
                key, self._dated(key, messages, parts_of(bookmark).times, keep=False).messages, inside
            )
        except StoreError as error:
            # The host has the messages, and the reply among them is already paid for.
            warn(f"The thread was not copied to the store, and will be at its next model call: {error}")
            return None

    def report_usage(self, sent: Sequence[Message], prompt_tokens: int, tools: Sequence[Tool] = ()) -> None:
        report_usage(self._settings, sent, prompt_tokens, tools, whole=True)

    def _dated(self, key: SessionKey, messages: Sequence[Message], times: str, *, keep: bool) -> Dated:
        if self._dates is None:
            return Dated(messages, messages)
        return self._dates.of(key, messages, times, self._now, keep=keep)

    def _renew_notes(self, lane: Lane, saved: str) -> str:
        """Delete the thread's summary files if its messages were edited. Returns the trail to save."""
        log, notes = lane.engine.log, lane.notes
        if notes is None:
            return ""
        departs = self._trails.departs(log.key, saved, partial(lane.bookmarks.follows, lane.messages))
        if departs:
            self._lanes.silence(log.key)
            notes.forget(log.key.session_id)
        notes.writable = True
        if departs and not notes.latest_summary() and (view := log.view()).checkpoint:
            log.write_notes(view)
        trail = lane.bookmarks.trail(lane.messages)
        self._trails.keep(log.key, saved, trail)
        return trail
