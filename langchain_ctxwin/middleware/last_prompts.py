"""The last prompt of each recent thread."""

from dataclasses import dataclass
from typing import Any

from langchain_ctxwin._compat import running_checkpointer
from shared_core.errors import logger
from shared_core.hosts.last_prompt import quotes_stand
from shared_core.prompt import Prompt
from shared_core.records import Head, SessionKey
from shared_core.runtime.cache import BoundedCache
from shared_core.stores.base import Store

_MOST_THREADS = 256
_MOST_TOKENS = 5_000_000


@dataclass
class _Last:
    prompt: Prompt
    stored_as: SessionKey
    checkpointer: Any
    thread_id: object
    epoch: int | None = None
    """That of the thread's copy in the store, once there is one."""


class LastPrompts:
    """Nothing tells a middleware that a thread was deleted, so that is looked up at each read."""

    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._held: BoundedCache[SessionKey, _Last] = BoundedCache(_MOST_THREADS, weight=_MOST_TOKENS)

    def keep(self, name: SessionKey, stored_as: SessionKey, prompt: Prompt) -> None:
        """Make `prompt` the last of the run in progress. The keys differ if that names no thread."""
        old = self._held.get(name)
        epoch = old.epoch if old and old.stored_as == stored_as else None
        self._held.put(name, _Last(prompt, stored_as, *running_checkpointer(), epoch), prompt.tokens)

    def copied(self, name: SessionKey, stored_as: SessionKey, head: Head | None) -> None:
        """The thread's copy in the store now has this `head`."""
        if head and (last := self._held.get(name)) and last.stored_as == stored_as:
            last.epoch = head.epoch

    def get(self, name: SessionKey) -> Prompt | None:
        last = self._held.get(name)
        if last and (self._left_the_store(last) or _left_the_checkpointer(last)):
            self._held.pop(name)
            return None
        return last.prompt if last else None

    def _left_the_store(self, last: _Last) -> bool:
        if self._store is None:
            return False
        edited = last.epoch is not None and self._store.head(last.stored_as).epoch != last.epoch
        return edited or not quotes_stand(last.prompt, self._store, last.stored_as)


def _left_the_checkpointer(last: _Last) -> bool:
    if last.checkpointer is None:
        return False
    try:
        return last.checkpointer.get_tuple({"configurable": {"thread_id": last.thread_id}}) is None
    except Exception as error:  # It is closed, or it is async and this is its loop.
        logger.debug("The checkpointer cannot say if a thread was deleted (%s).", type(error).__name__)
        return False
