"""Converts LlamaIndex's `ChatMessage` to the core's `Message`, and back."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, MessageRole, TextBlock

from llamaindex_ctxwin.blocks import HAS_CALL_BLOCKS, Contents, loosened
from llamaindex_ctxwin.calls import filled, hollowed, listed_call, provider_fields
from shared_core.errors import InvalidMessageError
from shared_core.frozen import freeze, thaw
from shared_core.messages import ORIGIN, REASONING_FIELDS, Message

NATIVE = "llamaindex"
"""The adapter's key in `Message.native`. Each entry under it is there only when needed:

role     `model` or `chatbot`
blocks   the layout (see `blocks`)
kwargs   the `additional_kwargs` that have no place in a Message
listed   the shapes of `additional_kwargs["tool_calls"]` (see `calls`)
no_id    a tool result came without `tool_call_id`
"""

_SETTINGS = ("pinned", "created_at", "metadata")
_PROVIDER_FIELDS = frozenset({"function_call", "refusal", *REASONING_FIELDS})
_ASSISTANTS = ("model", "chatbot")


def to_message(chat: ChatMessage) -> Message:
    """`chat` as a Message that shares no mutable data with it."""
    if not isinstance(chat, ChatMessage):
        raise InvalidMessageError(f"A message must be a ChatMessage, not {type(chat).__name__}.")
    role, blocks = getattr(chat.role, "value", chat.role), chat.blocks
    plain = len(blocks) == 1 and type(blocks[0]) is TextBlock and not chat.additional_kwargs
    if plain and role not in (*_ASSISTANTS, "tool"):
        return Message(role, blocks[0].text)  # type: ignore[union-attr]

    native: dict[str, Any] = {}
    if role in _ASSISTANTS:
        native["role"], role = role, "assistant"
    # ChatMessage has already turned the older `images` argument into blocks.
    kwargs = {key: value for key, value in chat.additional_kwargs.items() if key != "images" or not value}
    kwargs = dict(freeze(kwargs, "additional_kwargs"))
    fields = _settings(kwargs.pop(ORIGIN, {}))
    contents = Contents()
    layout = contents.take_apart(blocks)
    # With calls in its kwargs alone, the OpenAI client sends every one of a message's kwargs.
    all_sent = not contents.calls and ("tool_calls" in kwargs or "function_call" in kwargs)
    if listed := _take_listed_calls(kwargs, contents, chat):
        native["listed"] = listed
    content = _content(contents, role)
    if layout != contents.usual_layout() or (content == "" and not contents.parts):
        native["blocks"] = layout
    for name in ("name", "tool_call_id"):
        if isinstance(kwargs.get(name), str):
            fields[name] = kwargs.pop(name)
    if role == "tool" and "tool_call_id" not in fields:
        fields["tool_call_id"] = str(kwargs.get("call_id") or fields.get("name", ""))
        native["no_id"] = True
    sent = [key for key in kwargs if key in _PROVIDER_FIELDS or (all_sent and key != "tool_calls")]
    fields["extra"] = {key: kwargs.pop(key) for key in sent}
    if role == "assistant":
        fields["reasoning_tokens"] = _reasoning_tokens(layout)
    if kwargs:
        native["kwargs"] = kwargs
    native = {NATIVE: native} if native else {}
    return Message(role, content, tool_calls=contents.calls, native=native, **fields)


def to_messages(chats: Iterable[ChatMessage]) -> list[Message]:
    """Each of `chats` as a Message. An error names the position of the bad one."""
    if isinstance(chats, str | Mapping | ChatMessage) or not isinstance(chats, Iterable):
        raise InvalidMessageError(f"messages must be a list of ChatMessage, not {type(chats).__name__}.")
    messages = []
    for position, chat in enumerate(chats):
        try:
            messages.append(to_message(chat))
        except InvalidMessageError as error:
            raise InvalidMessageError(f"messages[{position}]: {error}") from None
    return messages


def plain_text(chat: ChatMessage) -> str:
    """The text blocks of `chat`, joined with nothing between them."""
    return "".join([block.text for block in chat.blocks if isinstance(block, TextBlock)])


def to_chat_message(message: Message) -> ChatMessage:
    """`message` as a new ChatMessage, whichever framework it came from."""
    native = message.native.get(NATIVE, {})
    layout = native.get("blocks")
    if layout is not None and ORIGIN in message.metadata:
        layout = loosened(layout)
    kwargs = {**thaw(native.get("kwargs", {})), **thaw(message.extra)}
    if message.name is not None:
        kwargs["name"] = message.name
    if message.tool_call_id is not None and not native.get("no_id"):
        kwargs["tool_call_id"] = message.tool_call_id

    calls = list(message.tool_calls)
    if calls and "listed" in native:
        kwargs["tool_calls"] = list(map(filled, native["listed"], calls))
        if layout is not None and not any(slot.get("of") == "call" for slot in layout):
            calls = []
    elif calls and (not HAS_CALL_BLOCKS or any(call.extra for call in calls)):
        # A block has no room for a provider's fields.
        kwargs["tool_calls"], calls = [call.to_openai() for call in calls], []

    content = message.content
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())
    role = native.get("role", message.role) if message.role == "assistant" else message.role
    chat = ChatMessage(role=MessageRole(role), blocks=Contents(list(parts), calls).assemble(layout))
    chat.additional_kwargs = kwargs
    return chat


def _settings(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping) or given.keys() - _SETTINGS:
        raise InvalidMessageError(
            f"additional_kwargs['{ORIGIN}'] must be a dict with any of {', '.join(_SETTINGS)}, "
            f"not {given!r:.60}."
        )
    return {name: value for name, value in given.items() if value is not None}


def _reasoning_tokens(layout: Iterable[Mapping[str, Any]]) -> int | None:
    # OpenAI's client writes the reply's total on every thinking block.
    sizes = {slot.get("num_tokens") or 0 for slot in layout}
    return sum(size for size in sizes if size > 0) or None


def _take_listed_calls(kwargs: dict[str, Any], contents: Contents, chat: ChatMessage) -> list[dict[str, Any]]:
    """Move `kwargs["tool_calls"]` into `contents`, where blocks may have put the same calls already."""
    listed = kwargs.get("tool_calls")
    if not listed:
        return []
    if not isinstance(listed, list | tuple):
        raise InvalidMessageError(
            f"additional_kwargs['tool_calls'] must be a list, not {type(listed).__name__}."
        )
    if not contents.calls:
        contents.calls = [listed_call(item) for item in listed]
    elif len(contents.calls) == len(listed):
        pairs = zip(contents.calls, listed, strict=True)
        contents.calls = [replace(call, extra=provider_fields(item)) for call, item in pairs]
    else:
        return []
    return list(map(hollowed, kwargs.pop("tool_calls"), contents.calls, chat.additional_kwargs["tool_calls"]))


def _content(contents: Contents, role: str) -> Any:
    parts = contents.parts
    if not parts:
        return None if role == "assistant" else ""
    return parts[0]["text"] if len(parts) == 1 and parts[0]["type"] == "text" else parts
