"""Reads what LlamaIndex's own memory buffers saved."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.memory.types import DEFAULT_CHAT_STORE_KEY
from llama_index.core.storage.chat_store import SimpleChatStore
from pydantic import ValidationError

from shared_core.errors import InvalidMessageError, InvalidOptionError, warn


class SavedBuffer(NamedTuple):
    options: dict[str, Any]
    chats: list[ChatMessage]


def read_buffer(data: object, given: Mapping[str, Any]) -> SavedBuffer | None:
    """Read a saved LlamaIndex buffer, with `given` overriding its options. None if `data` is not one."""
    if not isinstance(data, Mapping) or "version" in data or not data.keys() & {"chat_store", "chat_history"}:
        return None
    key = data.get("chat_store_key", DEFAULT_CHAT_STORE_KEY)
    if not isinstance(key, str):
        raise InvalidOptionError(f"The saved buffer's chat_store_key must be a string, not {key!r:.60}.")
    if "chat_history" in data:  # From before there were chat stores.
        conversations: Mapping[str, Any] = {key: data["chat_history"]}
    else:
        conversations = _conversations(data["chat_store"], given)
    options = {"max_tokens": data.get("token_limit"), "session_id": key, **given}
    if isinstance(wanted := options["session_id"], str) and wanted in conversations:
        key = wanted
    if others := sum(bool(chats) for name, chats in conversations.items() if name != key):
        warn(
            f"The saved buffer's chat store has {others:,} more conversation{'s' * (others > 1)}, and a "
            "memory holds one. Load each with its chat_store_key= before you overwrite the data."
        )
    return SavedBuffer(options, _chats(conversations.get(key, [])))


def _conversations(saved: object, given: Mapping[str, Any]) -> Mapping[str, Any]:
    simple = SimpleChatStore.class_name()
    if isinstance(saved, Mapping) and (kind := saved.get("class_name", simple)) != simple:
        if given.get("chat_store") is None:
            raise InvalidOptionError(
                f"The saved buffer keeps its messages in a {kind!s:.60}. Give that as chat_store=."
            )
        return {}
    conversations = saved.get("store", {}) if isinstance(saved, Mapping) else None
    if not isinstance(conversations, Mapping):
        raise InvalidOptionError("The saved buffer's 'chat_store' is damaged. Save it again.")
    return conversations


def _chats(saved: object) -> list[ChatMessage]:
    if not isinstance(saved, list):
        raise InvalidMessageError(f"The saved buffer's messages must be a list, not {type(saved).__name__}.")
    chats = []
    for position, item in enumerate(saved):
        try:
            chats.append(ChatMessage.model_validate(item))
        except (TypeError, ValidationError):  # Pydantic's error would quote the message.
            raise InvalidMessageError(f"The saved buffer's messages[{position}] is no ChatMessage.") from None
    return chats
