"""Fit a message list to the budget, caching checkpoints in memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from shared_core.counters.base import TokenCounter, Tool
from shared_core.engine.build.usage import report_usage
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.hosts.list_cache import Lanes, lead_of
from shared_core.messages import Message, MessageLike, as_messages
from shared_core.options.keywords import WindowOptions
from shared_core.options.settings import settings_from
from shared_core.prompt import Prompt
from shared_core.records import SessionKey
from shared_core.stores.memory import MemoryStore
from shared_core.window import tool_list

if TYPE_CHECKING:
    from typing_extensions import Unpack

_KEY = SessionKey(None, "default")


class Fitter:
    """Fits message lists, and keeps their counts and checkpoints in a bounded cache.

    A list is matched by its messages after the system prompt, so a system prompt that changes from
    call to call costs no summary. A notes folder is only read: a list names no session, so what it wrote
    there could not be forgotten.
    """

    def __init__(self, **options: Unpack[WindowOptions]) -> None:
        for name in ("store", "session_id", "user_id", "long_term"):
            if options.get(name):
                raise InvalidOptionError(f"{name} has no meaning here: the message list is the history.")
        self._settings = settings_from(options)
        self._lanes = Lanes(self._settings, lambda _: MemoryStore())

    @property
    def budget(self) -> int:
        return self._settings.budget

    @property
    def counter(self) -> TokenCounter:
        return self._settings.counter

    @property
    def cache_breakpoints(self) -> bool:
        return self._settings.cache_breakpoints

    def fit(
        self, messages: Iterable[MessageLike], tools: Sequence[Tool] = (), reserved_tokens: int = 0
    ) -> Prompt:
        """The prompt for `messages`. In it, a message's `seq` is its position in the list, from 1."""
        given, reserved = as_messages(messages), whole_number("reserved_tokens", reserved_tokens, 0)
        with self._lanes.holding(_KEY, given) as lane:
            return lane.engine.build((), None, tool_list(tools), reserved, lead_of(given, self.counter))

    def report_usage(self, sent: Sequence[Message], prompt_tokens: int, tools: Sequence[Tool] = ()) -> None:
        report_usage(self._settings, sent, prompt_tokens, tools, whole=True)
