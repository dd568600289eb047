"""One request on its way to a model: the logic that sync, async and streamed calls share."""

from collections.abc import Sequence

from llama_index.core.base.llms.types import ChatMessage, ChatResponse

from llamaindex_ctxwin.bills import billed_tokens
from llamaindex_ctxwin.copies import source_of
from llamaindex_ctxwin.messages import to_chat_message, to_messages
from llamaindex_ctxwin.react import with_calls, without_calls
from shared_core.counters.base import Tool
from shared_core.engine.overflow import Recovery
from shared_core.hosts import Fitter
from shared_core.hosts.request_fitter import refit
from shared_core.hosts.returned_prompt import Receipt
from shared_core.messages import ORIGIN, Message, evolve


class Request:
    def __init__(self, fitter: Fitter, chats: Sequence[ChatMessage], tools: Sequence[Tool] | None) -> None:
        """`tools` is None if the request holds something that is billed but cannot be counted."""
        self._fitter, self._chats, self._tools = fitter, chats, tools
        self._recovery = Recovery()

    def fit(self) -> list[ChatMessage]:
        """What to send. A message that is unchanged is the caller's own object."""
        given = _with_pins(to_messages(self._chats), self._chats)
        paired, ids = with_calls(given)
        self._prompt, fitted = refit(self._fitter, paired, self._tools or (), self._recovery.reserved)
        self._sent, chats = [], []
        for message in fitted:
            source, chat = (
                (given[message.seq - 1], self._chats[message.seq - 1]) if message.seq else (None, None)
            )
            self._sent.append(sent := without_calls(message, ids, source))
            same = chat is not None and sent == source and ORIGIN not in chat.additional_kwargs
            chats.append(chat if chat is not None and same else to_chat_message(sent))
        return chats

    def failed(self, error: Exception) -> None:
        """Make the next `fit` smaller if the provider refused this one as too long. Otherwise raise."""
        self._recovery.after(error, self._prompt)

    def answered(self, response: ChatResponse | None) -> None:
        if self._fitter.counter.margin and self._tools is not None and (billed := billed_tokens(response)):
            self._fitter.report_usage(self._sent, billed, self._tools)


def _with_pins(messages: list[Message], chats: Sequence[ChatMessage]) -> list[Message]:
    """A ChatMessage has no pin, but a memory's window carries a note of the messages that it was made of."""
    for start, chat in enumerate(chats):
        if isinstance(receipt := source_of(chat), Receipt):
            for n, stored in zip(range(start, len(messages)), receipt.messages, strict=False):
                if stored.pinned and stored.role == messages[n].role:
                    messages[n] = evolve(messages[n], pinned=True)
    return messages
