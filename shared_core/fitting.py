"""Prompts for hosts that keep the conversation themselves and hand over the whole list each time."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING

from shared_core.counters.base import TokenCounter, Tool
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.messages import SYSTEM_ROLES, Message, MessageLike, as_messages, evolve
from shared_core.options import WindowOptions, settings_from
from shared_core.pipeline.engine import Engine
from shared_core.pipeline.log import Log
from shared_core.pipeline.rewriting import common_prefix, valid_checkpoint
from shared_core.pipeline.usage import report_usage
from shared_core.prompt import Prompt
from shared_core.records import SessionKey
from shared_core.steps import counted
from shared_core.stores.memory import MemoryStore
from shared_core.threads import off_loop
from shared_core.window import tool_list

if TYPE_CHECKING:
    from typing_extensions import Unpack

_KEY = SessionKey(None, "default")
_MOST_LANES = 256
_MOST_TOKENS = 20_000_000
_BLANK = Message("system", "")


@dataclass(eq=False)
class _Lane:
    """One conversation that was seen before."""

    engine: Engine
    messages: list[Message]
    tokens: int = 0
    busy: bool = True


class Fitter:
    """Fits message lists, and keeps their counts and checkpoints in a bounded cache.

    A list is matched by its messages after the system prompt, so a system prompt that changes from
    call to call costs no summary.
    """

    def __init__(self, **options: Unpack[WindowOptions]) -> None:
        for name in ("store", "session_id", "user_id", "long_term"):
            if options.get(name):
                raise InvalidOptionError(f"{name} has no meaning here: the message list is the history.")
        self._settings = settings_from(options)
        self._lock = threading.Lock()
        self._lanes: list[_Lane] = []

    @property
    def budget(self) -> int:
        return self._settings.budget

    @property
    def counter(self) -> TokenCounter:
        return self._settings.counter

    def fit(
        self, messages: Iterable[MessageLike], tools: Sequence[Tool] = (), reserved_tokens: int = 0
    ) -> Prompt:
        """The prompt for `messages`. In it, a message's `seq` is its position in the list, from 1."""
        given, reserved = as_messages(messages), whole_number("reserved_tokens", reserved_tokens, 0)
        systems = takewhile(lambda message: message.role in SYSTEM_ROLES, given)
        lead = [counted(evolve(message, seq=n), self.counter) for n, message in enumerate(systems, 1)]
        given[: len(lead)] = [_BLANK] * len(lead)
        lane = self._take(given, len(lead))
        try:
            self._catch_up(lane, given)
            return lane.engine.build((), None, tool_list(tools), reserved, lead)
        finally:
            self._put_back(lane)

    async def afit(
        self, messages: Iterable[MessageLike], tools: Sequence[Tool] = (), reserved_tokens: int = 0
    ) -> Prompt:
        return await off_loop(self.fit, messages, tools, reserved_tokens)

    def report_usage(self, sent: Sequence[Message], prompt_tokens: int, tools: Sequence[Tool] = ()) -> None:
        report_usage(self._settings, sent, prompt_tokens, tools, whole=True)

    def _take(self, messages: list[Message], lead: int) -> _Lane:
        with self._lock:
            matches = [(common_prefix(lane.messages, messages), lane) for lane in reversed(self._lanes)]
            same, lane = max(matches, key=lambda m: (m[0], m[0] == len(m[1].messages)), default=(0, None))
            if lane and same > lead and same == len(lane.messages) and not lane.busy:
                lane.busy = True
                return lane
        fork = _Lane(Engine(Log(MemoryStore(), _KEY, self._settings)), [])
        if lane and same > lead:
            old, store = lane.engine.log, fork.engine.log.store
            prefix = old.store.read(_KEY, 1, same)
            store.replace(_KEY, store.head(_KEY), after=0, checkpoint=0, entries=prefix)
            if checkpoint := valid_checkpoint(old, old.store.head(_KEY), prefix):
                store.commit(_KEY, replace(checkpoint, number=1), store.head(_KEY).epoch)
            fork.messages = messages[:same]
        return fork

    def _catch_up(self, lane: _Lane, messages: list[Message]) -> None:
        log = lane.engine.log
        new = messages[len(lane.messages) :]
        # A list may hold one id twice, and a store would take the second for a retry.
        entries = log.entries_for([evolve(m, id=None) if m.id else m for m in new])
        head, _ = log.store.append(_KEY, entries)
        lane.messages, lane.tokens = messages, head.tokens

    def _put_back(self, lane: _Lane) -> None:
        with self._lock:
            lane.busy = False
            lanes = [*(other for other in self._lanes if other is not lane), lane][-_MOST_LANES:]
            while len(lanes) > 1 and sum(other.tokens for other in lanes) > _MOST_TOKENS:
                del lanes[0]
            self._lanes = lanes
