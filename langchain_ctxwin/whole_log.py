"""A window's whole log as a chat history: the `chat_memory` of a classic memory."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from langchain_ctxwin._compat import BaseChatMessageHistory
from langchain_ctxwin.convert import as_given, as_list, to_messages
from shared_core import ContextWindow


def _stored(name: str) -> Any:
    """The list method `name`, applied to the log as it is now."""

    def method(self: "_Messages", *args: Any) -> Any:
        log = self.window.history()
        before = [as_given(message) for message in log]
        after = before.copy()
        result = getattr(after, name)(*args)
        # A message that stays is stored as it was, with its time and metadata.
        kept = dict(zip(map(id, before), log, strict=True))
        new = [kept.get(id(message)) or to_messages([message])[0] for message in after]
        if new[: len(log)] == list(log):
            self.window.add_many(new[len(log) :])
        else:
            self.window.replace(new)
        list.__init__(self, after)
        return self if result is after else result

    return method


class _Messages(list[BaseMessage]):
    """The log as a list whose changes are stored. A copy of it is a plain list."""

    def __init__(self, window: ContextWindow) -> None:
        super().__init__(map(as_given, window.history()))
        self.window = window

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    append, extend, insert = map(_stored, ("append", "extend", "insert"))
    pop, remove, clear = map(_stored, ("pop", "remove", "clear"))
    __setitem__, __delitem__, __iadd__ = map(_stored, ("__setitem__", "__delitem__", "__iadd__"))


class WholeLog(BaseChatMessageHistory):
    """A chat history whose `messages` are the whole log, since programs save, restore and edit that list."""

    def __init__(self, window: ContextWindow) -> None:
        self._window = window

    @property
    def messages(self) -> list[BaseMessage]:
        return _Messages(self._window)

    @messages.setter
    def messages(self, messages: Sequence[Any]) -> None:
        self._window.replace(to_messages(as_list(messages)))

    def add_messages(self, messages: Sequence[Any]) -> None:
        self._window.add_many(to_messages(as_list(messages)))

    def clear(self) -> None:
        self._window.clear()
