"""`memory.chat_store`, for code that reads or writes a memory's chat store directly."""

from typing import Any

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.storage.chat_store import BaseChatStore, SimpleChatStore
from pydantic import PrivateAttr

from llamaindex_ctxwin.copies import fresh, stamp
from llamaindex_ctxwin.saved_session import load, save
from llamaindex_ctxwin.session import ChatSession
from shared_core.errors import InvalidOptionError


class SessionChatStore(BaseChatStore):
    """One session's log as a chat store with one key."""

    _session: ChatSession = PrivateAttr()

    def __init__(self, session: ChatSession) -> None:
        super().__init__()
        self._session = session

    @classmethod
    def class_name(cls) -> str:
        return "SessionChatStore"

    @property
    def session(self) -> ChatSession:
        return self._session

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> "SessionChatStore":
        return SessionChatStore(load(save(self._session), {}))

    def persist(self, *args: Any, **kwargs: Any) -> None:
        """Write the file that `SimpleChatStore.from_persist_path` reads."""
        self._to_save().persist(*args, **kwargs)

    def to_dict(self, **kwargs: Any) -> dict[str, Any]:
        data: dict[str, Any] = self._to_save().to_dict(**kwargs)
        return data

    def _to_save(self) -> Any:
        """The chat store that the memory was given, with all its keys, or else one with this session."""
        session = self._session
        given = session.options.get("chat_store")
        return SimpleChatStore(store={session.window.session_id: session.log()}) if given is None else given

    def get_keys(self) -> list[str]:
        window = self._session.window
        return [window.session_id] if window.head().messages else []

    def get_messages(self, key: str) -> list[ChatMessage]:
        return self._at(key).log()

    def set_messages(self, key: str, messages: list[ChatMessage]) -> None:
        self._at(key).set(messages)

    def add_message(self, key: str, message: ChatMessage) -> None:
        self._at(key).add(message)

    def delete_messages(self, key: str) -> list[ChatMessage] | None:
        messages = self.get_messages(key)
        self._session.window.clear()
        return messages or None

    def delete_message(self, key: str, idx: int) -> ChatMessage | None:
        window = self._at(key).window
        messages = window.history()
        if not -len(messages) <= idx < len(messages):
            return None
        deleted = messages.pop(idx)
        window.replace(messages)
        return stamp(fresh(deleted), deleted)

    def delete_last_message(self, key: str) -> ChatMessage | None:
        return self.delete_message(key, -1)

    def _at(self, key: str) -> ChatSession:
        own = self._session.window.session_id
        if key != own:
            raise InvalidOptionError(
                f"This chat store holds the session {own!r}, not {key!r}. Make a memory for each session."
            )
        return self._session
