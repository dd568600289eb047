"""Caches a thread's converted messages, although a checkpointer hands over new objects at every run."""

from collections.abc import Hashable, Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from langchain_ctxwin.convert import to_message, without_notes
from shared_core.errors import InvalidMessageError
from shared_core.messages import Message, evolve
from shared_core.runtime.cache import BoundedCache

_CACHED_THREADS = 256
_UNSENT = {"id": None, "artifact": None, "response_metadata": None}


class Reader:
    """Converts a thread's messages, reusing the conversions of those that have not changed.

    It compares values, never ids or identities: an edit keeps the id, and may be made in place.
    """

    def __init__(self) -> None:
        self._threads: BoundedCache[Hashable, tuple[list[Any], list[Message]]] = BoundedCache(_CACHED_THREADS)

    def read(self, thread: Hashable, given: Sequence[BaseMessage]) -> list[Message]:
        """`given` as the core's messages: the same objects as last time, wherever nothing has changed."""
        old_fields, old = self._threads.get(thread) or ([], [])
        fields = [(getattr(message, "__dict__", None) or {"value": message}) | _UNSENT for message in given]
        if _same(fields[: len(old)], old_fields):
            start, fields[: len(old)], messages = len(old), old_fields, old.copy()
        else:
            start, messages = 0, []
        for n in range(start, len(given)):
            if n < len(old) and _same(fields[n], old_fields[n]):
                fields[n] = old_fields[n]
                messages.append(old[n])
            else:
                fields[n] = _snapshot(fields[n])
                messages.append(converted(given[n], n))
        self._threads.put(thread, (fields, messages))
        return messages


def _same(new: Any, old: Any) -> bool:
    try:
        return bool(new == old)
    except (ValueError, RuntimeError):  # An array's == gives no bool.
        return False


def _snapshot(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _snapshot(item) for key, item in value.items()}
    return [_snapshot(item) for item in value] if isinstance(value, list) else value


def converted(given: BaseMessage, position: int) -> Message:
    try:
        message = to_message(given, to_store=False)
    except InvalidMessageError as error:
        raise InvalidMessageError(f"messages[{position}]: {error}") from None
    # The notes refer to live objects, and a graph with no checkpointer draws new ids at every run.
    return evolve(without_notes(message), id=None)
