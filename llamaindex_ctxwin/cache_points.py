"""The core's cache breakpoints as LlamaIndex's `CachePoint` blocks."""

from collections.abc import Sequence

from llama_index.core.base.llms import types
from llama_index.core.base.llms.types import ChatMessage

from shared_core.messages import Message
from shared_core.providers.cache_breakpoints import has_breakpoint, lifetime


def with_cache_points(messages: Sequence[Message], chats: Sequence[ChatMessage]) -> list[ChatMessage]:
    """`chats`, which stand for `messages`, with a marked copy in place of each that ends a cached prefix."""
    marked = list(chats)
    if not hasattr(types, "CachePoint"):
        return marked
    for end in (n for n, message in enumerate(messages) if has_breakpoint(message)):
        n = next((n for n in range(end, -1, -1) if _can_carry(marked[n])), None)
        if n is not None and not isinstance(marked[n].blocks[-1], types.CachePoint):
            control = types.CacheControl(type="ephemeral", **lifetime(messages, end))
            point = types.CachePoint(cache_control=control)
            marked[n] = marked[n].model_copy(update={"blocks": [*marked[n].blocks, point]})
    return marked


def _can_carry(chat: ChatMessage) -> bool:
    # Bedrock's client would put the point inside the tool result, where the API allows none.
    if chat.role == "tool" or not chat.blocks:
        return False
    last = chat.blocks[-1]
    return bool(last.text.strip()) if isinstance(last, types.TextBlock) else last.block_type != "thinking"
