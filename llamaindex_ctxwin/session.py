"""Adapts a `ContextWindow` to ChatMessages. The memory's sync and async methods share this logic."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from llama_index.core.base.llms.types import ChatMessage

from llamaindex_ctxwin.agent_turn import StatedQuestion
from llamaindex_ctxwin.cache_points import with_cache_points
from llamaindex_ctxwin.copies import Copier, LastMessages, Place, WindowList, fresh, source_of, stamp
from llamaindex_ctxwin.final_window import unpaid_window
from llamaindex_ctxwin.messages import plain_text, to_message, to_messages
from llamaindex_ctxwin.templates import shield
from llamaindex_ctxwin.tracing import trace
from llamaindex_ctxwin.usage import Reporter
from shared_core import ContextWindow, Message
from shared_core.errors import BudgetError, warn, whole_number
from shared_core.hosts.host_list import follow_list
from shared_core.hosts.known_starts import known_start
from shared_core.hosts.last_prompt import keep_last
from shared_core.hosts.returned_prompt import Receipt, set_history
from shared_core.messages import ORIGIN, evolve
from shared_core.prompt import Prompt
from shared_core.providers.alternation import HOSTED
from shared_core.records import SessionKey
from shared_core.runtime.replay import once
from shared_core.stores.read_scope import one_read

_PAGE = 16
_MOST_FOR_AGENT = 0.75
"""If an agent takes more of the budget, that was set with the history alone in mind."""
_HOSTED = Message("user", "", metadata={ORIGIN: HOSTED})


class Served(NamedTuple):
    """The history that was handed to a chat engine or agent, and the prompt that it came from."""

    chats: list[ChatMessage]
    prompt: Prompt
    """The whole prompt. It ends with the question, even if the caller has yet to add that to `chats`."""
    question: str | None

    def texts(self) -> list[str]:
        """The text of each message of `prompt`."""
        coming = self.prompt.messages[len(self.chats) :]
        return [*map(plain_text, self.chats), *(message.text for message in coming)]


class ChatSession:
    def __init__(self, window: ContextWindow, options: Mapping[str, Any], names: Sequence[str]) -> None:
        """`options` made `window`, and `names` are those that its model is billed under."""
        self.window, self.options, self.names = window, options, names
        self.reporter = Reporter(window, names) if window.counter.margin else None
        self.limit: int = window.budget + options.get("reserved_tokens", 0)
        """For the whole request, with what the host adds."""
        self.failed_turn = False
        """An engine may have caught a `BudgetError` since the last message was stored."""
        self.stated: StatedQuestion | None = None
        self._copier = Copier()
        self._start = known_start(window, options)

    def show(self, prompt: Prompt) -> None:
        """Give `last_prompt` and the tracers a prompt that is about to be sent."""
        keep_last(self.window, prompt)
        trace(prompt)

    def beyond_reserve(self, host_tokens: int) -> int:
        """The part of `host_tokens` that the user's `reserved_tokens` does not cover."""
        return max(0, host_tokens - (self.limit - self.window.budget))

    def is_blank_for(self, other: "ChatSession") -> bool:
        """Whether this is an empty in-memory session with the ids of `other`, as made before a restore."""
        window, theirs = self.window, other.window
        in_memory = self.options.get("store") is None and self.options.get("chat_store") is None
        same_ids = (window.user_id, window.session_id) == (theirs.user_id, theirs.session_id)
        return in_memory and same_ids and window is not theirs and not window.head().messages

    @one_read
    def serve(self, question: str | None, host_tokens: int) -> Served:
        """Build the history, leaving room for `host_tokens`, and for `question` if that is not stored."""
        head = once((self, "head"), self.window.head)
        prompt, coming = self._build(head.seq, question, host_tokens)
        chats = self._chats(prompt.messages[:-1] if coming else prompt.messages, head.epoch)
        if coming:
            shield(chats)
        return Served(self._reported(chats, question), prompt, question)

    @one_read
    def whole_prompt(self, question: str | None, host_tokens: int) -> tuple[Prompt, list[ChatMessage]]:
        """The prompt and its messages, `question` included, leaving room for an engine's `host_tokens`."""
        head = once((self, "head"), self.window.head)
        prompt = self._build(head.seq, question, self.beyond_reserve(host_tokens))[0]
        return prompt, self._reported(self._chats(prompt.messages, head.epoch), question)

    def for_agent(self, question: str | None, host_tokens: int) -> list[ChatMessage]:
        """The history for an agent that adds `host_tokens`, keeping the state it wrote into the question.

        The agent passes `question` at each step of a run but the first.
        """
        reserved, budget = self.beyond_reserve(host_tokens), self.window.budget
        if reserved > budget * _MOST_FOR_AGENT:
            warn(
                f"The agent's system prompt and tools take {host_tokens:,} tokens, so its requests may "
                f"exceed the token_limit of {self.limit:,}. Raise it."
            )
            reserved = 0
        chats, prompt, _ = self.serve(question, reserved)
        self.show(prompt)
        if chats and chats[-1].role == "user":
            seq, earlier = prompt.messages[len(chats) - 1].seq, self.stated
            self.stated = StatedQuestion(seq, chats[-1])
            if earlier and question is not None:
                earlier.restore(seq, chats[-1])
        return chats

    @one_read
    def closing(self) -> list[ChatMessage]:
        """The window, with no call to the summarizer if the log ends in a finished reply."""
        head = once((self, "head"), self.window.head)
        paid = head.messages and self.options.get("summarizer") is not None
        if not paid or self._open_question(head.seq) is not None:
            return self.serve(None, 0).chats
        messages = unpaid_window(self.window, self.options, head.seq)
        return self._reported(self._chats(messages, head.epoch), None)

    def _build(self, newest: int, question: str | None, host_tokens: int) -> tuple[Prompt, bool]:
        """The prompt, and whether its last message is `question`, not yet stored."""
        if whole_number("initial_token_count", host_tokens, least=0) > self.limit:
            raise BudgetError("Initial token count exceeds token limit")  # Programs match on these words.
        if host_tokens:
            # The host counts the text of its system message, but not the framing.
            host_tokens += self.window.counter.message(Message("system", ""))
        coming = bool(question) and self._open_question(newest) != question
        pending = [evolve(_HOSTED, content=question)] if coming else []
        if self._start:
            self._start.inherit()
        prompt = self.window.build(pending, question or None, reserved_tokens=host_tokens)
        if self._start:
            self._start.share()
        return prompt, coming

    def _chats(self, messages: Sequence[Message], epoch: int) -> list[ChatMessage]:
        chats = self._copier.window(messages)
        if self.window.cache_breakpoints:
            chats = with_cache_points(messages, chats)
        receipt = Receipt(epoch, messages)
        return WindowList([stamp(chat, Place(receipt, m)) for chat, m in zip(chats, messages, strict=True)])

    def _reported(self, chats: list[ChatMessage], question: str | None) -> list[ChatMessage]:
        if self.reporter:
            self.reporter.serve(chats, question)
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
        places = [source for source in sources if isinstance(source, Place)]
        has_start = any(place.message is place.receipt.messages[0] for place in places)
        is_edit = not has_start and any(isinstance(source, Message) for source in sources)
        if not is_edit and not isinstance(chats, LastMessages):
            set_history(self.window, messages, places[0].receipt if places else None)
            return
        # The host edited or cut the log. What it left alone keeps its pin, time and metadata.
        for n, (chat, source) in enumerate(zip(chats, sources, strict=True)):
            if isinstance(source, Message) and fresh(source) == chat:
                messages[n] = source
        follow_list(self.window._log, messages)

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
