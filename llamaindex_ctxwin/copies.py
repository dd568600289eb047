"""The ChatMessages that a host gets: cheap to make, the host's to edit, and recognised if they come back."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, TypeVar

from llama_index.core.base.llms.types import ChatMessage, MessageRole, TextBlock
from pydantic import BaseModel

from llamaindex_ctxwin.messages import to_chat_message
from shared_core.hosts.returned_prompt import Receipt
from shared_core.messages import Message

Model = TypeVar("Model", bound=BaseModel)

_ROLES = {role.value: role for role in MessageRole}
_IMMUTABLE = (str, bytes, int, type(None))
_set_dict = BaseModel.__dict__["__dict__"].__set__
_set_fields_set = BaseModel.__dict__["__pydantic_fields_set__"].__set__
_set_extra = BaseModel.__dict__["__pydantic_extra__"].__set__
_set_private = BaseModel.__dict__["__pydantic_private__"].__set__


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


class _Stamped(set[str]):
    """A model's set of given fields, with a note of where the model came from.

    That set is the one place on a ChatMessage that is neither sent, dumped nor compared.
    """

    source: Receipt | Message

    def __copy__(self) -> "_Stamped":
        copy = _Stamped(self)
        copy.source = self.source
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        return set, (list(self),)


def stamp(chat: ChatMessage, source: Receipt | Message) -> ChatMessage:
    """Note on `chat` the window that it starts, or the stored message that it stands for."""
    fields = _Stamped(chat.model_fields_set)
    fields.source = source
    _set_fields_set(chat, fields)
    return chat


def source_of(chat: ChatMessage) -> Receipt | Message | None:
    return getattr(chat.model_fields_set, "source", None)


def _plain(message: Message) -> ChatMessage | None:
    text = message.content
    if type(text) is not str or message.native or message.extra or message.tool_calls:
        return None
    if message.name is not None or message.tool_call_id is not None:
        return None
    block = _build(TextBlock, {"block_type": "text", "text": text})
    return _build(ChatMessage, {"role": _ROLES[message.role], "additional_kwargs": {}, "blocks": [block]})


def _build(kind: type[Model], fields: dict[str, Any]) -> Model:
    """A model from valid fields. Pydantic's constructors would be most of the cost of a turn."""
    model = object.__new__(kind)
    _set_dict(model, fields)
    _set_fields_set(model, {*fields})
    _set_extra(model, None)
    _set_private(model, None)
    return model


def _copy(value: Any) -> Any:
    if isinstance(value, _IMMUTABLE):
        return value
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    if type(value) is list:
        return [_copy(item) for item in value]
    if isinstance(value, BaseModel):
        return _build(type(value), _copy(value.__dict__))
    return deepcopy(value)
