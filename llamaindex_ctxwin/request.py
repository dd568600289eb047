"""Fits one request to an LLM. Sync, async and streamed calls share this logic."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile

from llama_index.core.base.llms.types import ChatMessage, ChatResponse, TextBlock

from llamaindex_ctxwin.bills import billed_tokens
from llamaindex_ctxwin.cache_points import with_cache_points
from llamaindex_ctxwin.copies import Place, source_of
from llamaindex_ctxwin.messages import plain_text, to_chat_message, to_message, to_messages
from llamaindex_ctxwin.react import with_calls, without_calls
from llamaindex_ctxwin.tracing import trace
from shared_core.counters.base import Tool
from shared_core.engine.overflow import Recovery
from shared_core.errors import BudgetError
from shared_core.hosts import Fitter
from shared_core.hosts.list_cache import leading_system
from shared_core.hosts.request_fitter import refit
from shared_core.hosts.retrieved import retrieved_within
from shared_core.messages import ORIGIN, Message, evolve
from shared_core.prompt import Prompt
from shared_core.prompt.parts import with_cut


class Filled(list[ChatMessage]):
    """The messages of a template, and the retrieved text that was filled into it."""

    retrieved = ""


class Request:
    def __init__(
        self,
        fitter: Fitter,
        chats: Sequence[ChatMessage],
        tools: Sequence[Tool] | None,
        show: Callable[[Prompt], None] = trace,
        reserved: int = 0,
    ) -> None:
        """`tools` is None if the request holds something that is billed but cannot be counted.

        `reserved` is kept free, but for the part of it that retrieved text takes. `show` gets each prompt.
        """
        self._fitter, self._chats, self._tools = fitter, chats, tools
        self._retrieved = chats.retrieved if isinstance(chats, Filled) else ""
        self._reserved = reserved and max(0, reserved - fitter.counter.text(self._retrieved))
        self._cut = 0
        self._show, self._recovery = show, Recovery()

    def fit(self) -> list[ChatMessage]:
        """The messages to send. Those that are unchanged are the caller's own objects."""
        chats = self._within_budget()
        self._report(chats)
        return chats

    def _report(self, sent: Sequence[ChatMessage]) -> None:
        self._show(with_cut(self._prompt, self._cut))

    def _within_budget(self) -> list[ChatMessage]:
        reserved = self._reserved + self._recovery.reserved
        budget = self._fitter.budget - reserved
        if self._retrieved:
            # Pins, or an estimate that usage has corrected, may leave less room than was reckoned.
            with suppress(BudgetError):
                return self._fitted(self._shortened(budget), reserved)
            return self._fitted(self._shortened(budget // 2), reserved)
        return self._fitted(self._chats, reserved)

    def _shortened(self, budget: int) -> Sequence[ChatMessage]:
        """The request with no more retrieved text than `budget` can hold."""
        counter, whole = self._fitter.counter, self._retrieved
        bare = [_replaced(chat, whole, "") for chat in self._chats]
        systems = leading_system(to_messages(takewhile(lambda chat: chat.role != "user", bare)))
        fixed = counter.request(self._tools or ()) + sum(map(counter.message, systems))
        room = int(budget / (1 + counter.margin)) - fixed
        short = retrieved_within(whole, room, counter.message(to_message(bare[-1])), counter)
        self._cut = 0 if short == whole else counter.text(whole) - counter.text(short)
        return self._chats if short == whole else [_replaced(chat, whole, short) for chat in self._chats]

    def _fitted(self, originals: Sequence[ChatMessage], reserved: int) -> list[ChatMessage]:
        given = _with_pins(to_messages(originals), originals)
        paired, ids = with_calls(given)
        self._prompt, fitted = refit(self._fitter, paired, self._tools or (), reserved)
        self._sent, chats = [], []
        for message in fitted:
            source, chat = (
                (given[message.seq - 1], originals[message.seq - 1]) if message.seq else (None, None)
            )
            self._sent.append(sent := without_calls(message, ids, source))
            same = chat is not None and sent == source and ORIGIN not in chat.additional_kwargs
            chats.append(chat if chat is not None and same else to_chat_message(sent))
        return with_cache_points(fitted, chats) if self._fitter.cache_breakpoints else chats

    def failed(self, error: Exception) -> None:
        """Make the next `fit` smaller if the provider refused this one as too long. Otherwise raise."""
        self._recovery.after(error, self._prompt)

    def answered(self, response: ChatResponse | None) -> None:
        if self._fitter.counter.margin and self._tools is not None and (billed := billed_tokens(response)):
            self._fitter.report_usage(self._sent, billed, self._tools)


def _replaced(chat: ChatMessage, old: str, new: str) -> ChatMessage:
    if old not in plain_text(chat):
        return chat
    blocks = [
        TextBlock(text=b.text.replace(old, new)) if isinstance(b, TextBlock) else b for b in chat.blocks
    ]
    return chat.model_copy(update={"blocks": blocks})


def _with_pins(messages: list[Message], chats: Sequence[ChatMessage]) -> list[Message]:
    """A ChatMessage has no pin, but one from a memory's window carries a note of what it was made of."""
    for n, source in enumerate(map(source_of, chats)):
        if isinstance(source, Place) and source.message.pinned:
            messages[n] = evolve(messages[n], pinned=True)
    return messages
