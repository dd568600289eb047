"""A window's whole log as a chat history: the `chat_memory` of a classic memory."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from langchain_ctxwin._compat import BaseChatMessageHistory
from langchain_ctxwin.convert import as_given, as_list, to_messages
from shared_core import ContextWindow


class WholeLog(BaseChatMessageHistory):
    """Programs save and restore `chat_memory.messages`, so these are all of them and not the window."""

    def __init__(self, window: ContextWindow) -> None:
        self._window = window

    @property
    def messages(self) -> list[BaseMessage]:
        return [as_given(message) for message in self._window.history()]

    @messages.setter
    def messages(self, messages: Sequence[Any]) -> None:
        self._window.replace(to_messages(as_list(messages)))

    def add_messages(self, messages: Sequence[Any]) -> None:
        self._window.add_many(to_messages(as_list(messages)))

    def clear(self) -> None:
        self._window.clear()
