"""Lets a LlamaIndex chat store hold the log."""

from collections.abc import Mapping, Sequence
from typing import Any

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.storage.chat_store import BaseChatStore

from llamaindex_ctxwin.messages import to_chat_message, to_message
from shared_core.counters.choice import counter_for
from shared_core.errors import InvalidOptionError
from shared_core.hosts.external.history import SessionUsers
from shared_core.hosts.external.store import MirrorStore
from shared_core.messages import Message
from shared_core.records import SessionKey
from shared_core.runtime.threads import call
from shared_core.stores.base import Store


def store_for(chat_store: BaseChatStore, options: Mapping[str, Any]) -> Store:
    """A store over `chat_store`, whose keys are the session ids. Our own data goes to `options["store"]`.

    `options` are the window's, so that the messages which are there already are counted as it counts.
    """
    if not isinstance(chat_store, BaseChatStore):
        raise InvalidOptionError(
            f"chat_store must be a BaseChatStore, such as SimpleChatStore, not {type(chat_store).__name__}."
        )
    model = options.get("model")
    counter = counter_for(model if isinstance(model, str) else None, options.get("counter"))
    return MirrorStore(
        _Chats(chat_store).of, options.get("store"), counter, options.get("clock"), options.get("notes")
    )


class _Chats:
    def __init__(self, chat_store: BaseChatStore) -> None:
        self.chat_store, self.only_async = chat_store, False
        self._users = SessionUsers(
            "Two users have one chat_store_key, and would share its messages. Put the user in the key."
        )

    def of(self, key: SessionKey) -> "_Chat":
        self._users.claim(key)
        return _Chat(self, key.session_id)


class _Chat:
    def __init__(self, family: _Chats, key: str) -> None:
        self._family, self._store, self._key = family, family.chat_store, key

    def read(self) -> Sequence[ChatMessage]:
        if not self._family.only_async:
            try:
                return self._store.get_messages(self._key)
            except NotImplementedError:
                self._family.only_async = True
        return list(call(self._store.aget_messages, self._key))

    def append(self, items: list[ChatMessage]) -> None:
        add = self._store.async_add_message if self._family.only_async else self._store.add_message
        for item in items:
            call(add, self._key, item)

    def replace(self, items: list[ChatMessage]) -> None:
        store, only_async = self._store, self._family.only_async
        if items:
            call(store.aset_messages if only_async else store.set_messages, self._key, items)
        else:
            call(store.adelete_messages if only_async else store.delete_messages, self._key)

    def to_message(self, item: ChatMessage) -> Message:
        return to_message(item)

    def to_item(self, message: Message) -> ChatMessage:
        return to_chat_message(message)
