"""The last prompt of each recent thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from langchain_core.messages import BaseMessage

from langchain_ctxwin._compat import running_checkpointer
from langchain_ctxwin.middleware.identity import outer_thread
from shared_core.errors import warn
from shared_core.hosts.last_prompt import quotes_stand
from shared_core.prompt import Prompt
from shared_core.records import Head, SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.stores.base import Store

_MOST_THREADS = 256
_MOST_TOKENS = 5_000_000


class _Checkpoint:
    """Where the run in progress saves its thread, and which messages that has."""

    def __init__(self, messages: Sequence[BaseMessage]) -> None:
        self._saver, self._thread_id = running_checkpointer()
        self._count, self._digest = len(messages), self._saver is not None and _digest(messages)
        self._time = datetime.now(timezone.utc)

    def stands(self) -> bool:
        """Whether the thread still has those messages."""
        try:
            return self._saver is None or self._is_saved()
        except Exception as error:
            warn(
                f"No last prompt is given, since the checkpointer cannot say whether its thread was deleted "
                f"({type(error).__name__}). It must be open; if it is async, await alast_prompt()."
            )
            return False

    def _is_saved(self) -> bool:
        thread = {"configurable": {"thread_id": self._thread_id, "checkpoint_ns": ""}}
        if (saved := self._saver.get_tuple(thread)) is None:
            return False
        messages = saved.checkpoint["channel_values"].get("messages")
        if self._count and isinstance(messages, list):
            return _digest(messages[: self._count]) == self._digest
        # A channel that saves only its changes has no list to compare, so any later `update_state` counts.
        edits = list(self._saver.list(thread, filter={"source": "update"}, limit=1))
        return not edits or datetime.fromisoformat(edits[0].checkpoint["ts"]) < self._time


@dataclass
class _Last:
    prompt: Prompt
    stored_as: SessionKey
    checkpoint: _Checkpoint
    epoch: int | None
    """That of the thread's copy in the store, once there is one."""


class LastPrompts:
    """Keeps each recent thread's last prompt.

    A middleware is not told when a thread or message is deleted, so `get` checks for that on every read.
    """

    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._held: BoundedCache[SessionKey, _Last] = BoundedCache(_MOST_THREADS, weight=_MOST_TOKENS)

    def keep(
        self, name: SessionKey, stored_as: SessionKey, prompt: Prompt, state: Sequence[BaseMessage]
    ) -> None:
        """Save `prompt` under `name`. `stored_as`, the thread's key in the store, differs if it has no id."""
        old = self._held.get(name)
        epoch = old.epoch if old and old.stored_as == stored_as else None
        # A nested agent's messages are not those of the thread that is saved under its id.
        checkpoint = _Checkpoint(() if outer_thread(name) else state)
        self._held.put(name, _Last(prompt, stored_as, checkpoint, epoch), prompt.tokens)

    def copied(self, name: SessionKey, stored_as: SessionKey, head: Head | None) -> None:
        """Record `head`, that of the thread's copy in the store, so that later edits to it are noticed."""
        if head and (last := self._held.get(name)) and last.stored_as == stored_as:
            last.epoch = head.epoch

    def get(self, name: SessionKey) -> Prompt | None:
        last = self._held.get(name)
        return last.prompt if last and self._is_in_store(last) and last.checkpoint.stands() else None

    def _is_in_store(self, last: _Last) -> bool:
        if self._store is None:
            return True
        unedited = last.epoch is None or self._store.head(last.stored_as).epoch == last.epoch
        return unedited and quotes_stand(last.prompt, self._store, last.stored_as)


def _digest(messages: Sequence[Any]) -> int:
    contents = (getattr(message, "content", None) for message in messages)
    return hash(tuple(text if isinstance(text, str) else _texts(text or ()) for text in contents))


def _texts(blocks: Sequence[Any]) -> tuple[str, ...]:
    return tuple(str(block.get("text") if isinstance(block, dict) else block) for block in blocks)
