"""Sends a window's events to a callback and to the `ctxwin` logger. They hold no message text."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from shared_core.errors import listener, logger
from shared_core.records import Compaction, SessionKey, Source
from shared_core.runtime.replay import outside
from shared_core.runtime.threads import notify


@dataclass(frozen=True, kw_only=True)
class Event:
    """What `on_event` is called with: a compaction, a recall or a warning. It holds no message text."""

    kind: str
    """`compaction`; `recall`; `usage`, when the window passes `warn_at`; or `warning`, with each warning."""
    text: str
    """A sentence that describes the event, for a log."""
    session_id: str
    """The session that it happened in."""
    user_id: str | None
    """That session's user, if it has one."""
    compaction: Compaction | None = None
    """For a `compaction` event: its record."""
    recalled: tuple[Source, ...] = ()
    """For a `recall` event: the messages that the prompt quotes, in the order printed."""


class Monitor:
    def __init__(self, key: SessionKey, callback: Callable[[Event], object] | None, warn_at: float) -> None:
        self._key, self.callback, self._warn_at = key, callback, warn_at
        self._full = False

    def compacted(self, compaction: Compaction) -> None:
        text = (
            f"Compacted ({compaction.cause}) from {compaction.messages_before:,} messages and "
            f"{compaction.tokens_before:,} tokens to {compaction.messages_after:,} and "
            f"{compaction.tokens_after:,}."
        )
        logger.info("%s", text)
        self._tell("compaction", text, compaction)

    @property
    def wants_recalls(self) -> bool:
        return self.callback is not None or logger.isEnabledFor(logging.DEBUG)

    def recalled(self, sources: tuple[Source, ...]) -> None:
        here = self._key.session_id
        listed = ", ".join(
            f"{seq}{'' if session == here else ' of another session'} ({score:.2f})"
            for session, seq, score in sources
        )
        text = f"Recalled message{'s' * (len(sources) > 1)} {listed}."
        logger.debug("%s", text)
        self._tell("recall", text, recalled=sources)

    def measured(self, tokens: int, budget: int) -> None:
        """Report a `usage` event each time that `tokens` rises past `warn_at` of the budget."""
        was, self._full = self._full, tokens >= self._warn_at * budget
        if self._full and not was:
            text = f"The window holds {tokens:,} of {budget:,} tokens ({tokens / budget:.0%})."
            logger.warning("%s", text)
            self._tell("usage", text)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Report each warning given inside the block as an event."""
        token = listener.set(lambda text: self._tell("warning", text))
        try:
            yield
        finally:
            listener.reset(token)

    def _tell(
        self, kind: str, text: str, compaction: Compaction | None = None, recalled: tuple[Source, ...] = ()
    ) -> None:
        if self.callback is None:
            return
        user, session = self._key
        event = Event(
            kind=kind, text=text, session_id=session, user_id=user, compaction=compaction, recalled=recalled
        )
        with _harmless():
            if inspect.isawaitable(result := outside().run(self.callback, event)):
                notify(_finished(result))


async def _finished(callback: Awaitable[object]) -> None:
    with _harmless():
        await callback


@contextmanager
def _harmless() -> Iterator[None]:
    """A broken dashboard must not fail the user's turn."""
    try:
        yield
    except Exception as error:
        logger.error("on_event raised %s.", type(error).__name__)
