"""A ContextWindow that speaks ChatMessage: the one body of logic behind sync and async calls."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from llama_index.core.base.llms import types
from llama_index.core.base.llms.types import ChatMessage

from llamaindex_ctxwin.copies import Copier, fresh, source_of, stamp
from llamaindex_ctxwin.final_window import unpaid_window
from llamaindex_ctxwin.messages import to_message, to_messages
from llamaindex_ctxwin.templates import shield
from llamaindex_ctxwin.usage import Reporter
from shared_core import ContextWindow, Message
from shared_core.errors import whole_number
from shared_core.hosts.returned_prompt import Receipt, set_history
from shared_core.messages import ORIGIN, evolve
from shared_core.providers.alternation import HOSTED
from shared_core.providers.cache_breakpoints import has_breakpoint
from shared_core.records import SessionKey
from shared_core.stores.read_scope import one_read

_PAGE = 16
_HAS_CACHE_POINTS = hasattr(types, "CachePoint")
_HOSTED = Message("user", "", metadata={ORIGIN: HOSTED})


class ChatSession:
    def __init__(self, window: ContextWindow, options: Mapping[str, Any], names: Sequence[str]) -> None:
        """`options` made `window`, and `names` are those that its model is billed under."""
        self.window, self.options, self.names = window, options, names
        self.reporter = Reporter(window, names) if window.counter.margin else None
        self._copier = Copier()

    @one_read
    def prompt(self, question: str | None, host_tokens: int, *, closing: bool = False) -> list[ChatMessage]:
        """With `closing`, a log that ends in a finished reply costs no call to the summarizer."""
        window, head = self.window, self.window.head()
        if whole_number("initial_token_count", host_tokens, least=0):
            # The host counts the text of its system message, but not the framing.
            host_tokens += window.counter.message(Message("system", ""))
        coming = bool(question) and self._open_question(head.seq) != question
        pending = [evolve(_HOSTED, content=question)] if coming else []
        messages: Sequence[Message]
        paid = closing and head.messages and self.options.get("summarizer") is not None
        if paid and self._open_question(head.seq) is None:
            messages = unpaid_window(window, self.options, head.seq)
        else:
            messages = window.build(pending, question or None, reserved_tokens=host_tokens).messages
        if coming:
            messages = messages[:-1]
        chats = self._copier.window(messages)
        if coming:
            shield(chats)
        if window.cache_breakpoints and _HAS_CACHE_POINTS:
            _mark_breakpoints(messages, chats)
        if chats:
            stamp(chats[0], Receipt(head.epoch, messages))
        return chats

    def log(self) -> list[ChatMessage]:
        return [stamp(fresh(message), message) for message in self.window.history()]

    def add(self, chat: ChatMessage) -> None:
        self.window.add(to_message(chat))

    def add_many(self, chats: Iterable[ChatMessage]) -> None:
        self.window.add_many(to_messages(chats))

    def set(self, given: Iterable[ChatMessage]) -> None:
        chats = list(given) if isinstance(given, Iterator) else given
        messages = to_messages(chats)
        sources = [source_of(chat) for chat in chats]
        receipt = next((source for source in sources if isinstance(source, Receipt)), None)
        if receipt is not None or not any(isinstance(source, Message) for source in sources):
            set_history(self.window, messages, receipt)
            return
        # The list is the host's edit of the log. What it left alone keeps its pin, time and metadata.
        for n, (chat, source) in enumerate(zip(chats, sources, strict=True)):
            if isinstance(source, Message) and fresh(source) == chat:
                messages[n] = source
        self.window.replace(messages)

    def _open_question(self, newest: int) -> str | None:
        """The text of the newest user message, unless a finished reply follows it."""
        key = SessionKey(self.window.user_id, self.window.session_id)
        for stop in range(newest, 0, -_PAGE):
            for entry in reversed(self.window.store.read(key, max(stop - _PAGE + 1, 1), stop)):
                message = entry.message
                if message.role == "user":
                    return message.text
                if message.role == "assistant" and not message.tool_calls:
                    return None
        return None


def _mark_breakpoints(messages: Sequence[Message], chats: Sequence[ChatMessage]) -> None:
    for message, chat in zip(messages, chats, strict=True):
        if has_breakpoint(message):
            chat.blocks.append(types.CachePoint(cache_control=types.CacheControl(type="ephemeral")))
