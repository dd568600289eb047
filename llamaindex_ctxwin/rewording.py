"""Keeps recalled text out of the step in which a chat engine condenses the question."""

from collections.abc import Iterator

from llama_index.core.base.llms.types import ChatMessage, TextBlock

from llamaindex_ctxwin._compat import condensing
from llamaindex_ctxwin.copies import WindowList
from llamaindex_ctxwin.messages import plain_text
from shared_core.hosts.rewording import has_recalled, text_without_recalled, without_recalled


class _Window(WindowList):
    """An engine gives one list to both of its steps, so the list has to tell them apart."""

    def __iter__(self) -> Iterator[ChatMessage]:
        chats = super().__iter__()
        return iter(without_recalled(chats, plain_text, _edited)) if condensing() else chats


def for_engine(chats: list[ChatMessage]) -> list[ChatMessage]:
    """`chats`, as a list that has no recalled text while a question is condensed."""
    return _Window(chats) if any(has_recalled(plain_text(chat)) for chat in reversed(chats)) else chats


def _edited(chat: ChatMessage) -> ChatMessage | None:
    text = text_without_recalled(plain_text(chat))
    return chat.model_copy(update={"blocks": [TextBlock(text=text)]}) if text else None
