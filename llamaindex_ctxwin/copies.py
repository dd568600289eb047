"""Makes the ChatMessages that are handed to LlamaIndex: editable copies, tagged with their source."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from llama_index.core.base.llms.types import ChatMessage, MessageRole, TextBlock
from pydantic import BaseModel

from llamaindex_ctxwin._compat import attach, attached, unvalidated
from llamaindex_ctxwin.messages import to_chat_message
from shared_core.hosts.returned_prompt import Receipt
from shared_core.messages import Message

_ROLES = {role.value: role for role in MessageRole}
_IMMUTABLE = (str, bytes, int, type(None))


class Place(NamedTuple):
    """The source of a handed-out ChatMessage: its message, and the receipt of the window that it was in."""

    receipt: Receipt
    message: Message


class LastMessages(list[ChatMessage]):
    """The result of `window[-n:]`. Passed to `set`, it replaces the log even if it is the whole window."""


class WindowList(list[ChatMessage]):
    """The list that `get` returns. A slice of its last messages is a `LastMessages`."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return LastMessages(found) if isinstance(index, slice) and (index.start or 0) < 0 else found

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)


class Copier:
    """Converts each message of a window once, and copies it from then on."""

    def __init__(self) -> None:
        # Each value holds its Message, so no other object can take that id.
        self._converted: dict[int, tuple[Message, ChatMessage]] = {}

    def window(self, messages: Sequence[Message]) -> list[ChatMessage]:
        known, kept, chats = self._converted, {}, []
        for message in messages:
            chat = _plain(message)
            if chat is None:
                pair = kept[id(message)] = known.get(id(message)) or (message, to_chat_message(message))
                chat = _copy(pair[1])
            chats.append(chat)
        self._converted = kept
        return chats


def fresh(message: Message) -> ChatMessage:
    return _plain(message) or to_chat_message(message)


def stamp(chat: ChatMessage, source: Place | Message) -> ChatMessage:
    """Note on `chat` its place in a window, or the stored message that it stands for."""
    attach(chat, source)
    return chat


def source_of(chat: ChatMessage) -> Place | Message | None:
    source: Place | Message | None = attached(chat)
    return source


def _plain(message: Message) -> ChatMessage | None:
    text = message.content
    if type(text) is not str or message.native or message.extra or message.tool_calls:
        return None
    if message.name is not None or message.tool_call_id is not None:
        return None
    block = unvalidated(TextBlock, {"block_type": "text", "text": text})
    return unvalidated(
        ChatMessage, {"role": _ROLES[message.role], "additional_kwargs": {}, "blocks": [block]}
    )


def _copy(value: Any) -> Any:
    if isinstance(value, _IMMUTABLE):
        return value
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    if type(value) is list:
        return [_copy(item) for item in value]
    if isinstance(value, BaseModel):
        return unvalidated(type(value), _copy(value.__dict__))
    return deepcopy(value)
