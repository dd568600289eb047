"""`ContextWindow`, the main class of the core."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent import futures
from typing import TYPE_CHECKING, Any, TypeVar

from shared_core.counters.base import TokenCounter, Tool
from shared_core.engine.build.usage import report_usage
from shared_core.engine.compaction import background as jobs
from shared_core.engine.edits import forget_descendants
from shared_core.engine.edits import new_session as starting
from shared_core.engine.edits import pin as pinning
from shared_core.engine.edits import rewind as rewinding
from shared_core.engine.engine import Engine
from shared_core.engine.modes import open_log
from shared_core.engine.overflow import Recovery
from shared_core.engine.queries import Topic, Turn, TurnFilters, find_topics, find_turns, past
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.messages import Message, MessageLike
from shared_core.options.keywords import WindowOptions
from shared_core.options.settings import Settings, session_key, settings_from
from shared_core.policies import Policy
from shared_core.prompt import Prompt
from shared_core.prompt.notebook import drawn
from shared_core.prompt.stats import Stats
from shared_core.providers.reader import read, read_all
from shared_core.recall import Hit
from shared_core.records import Compaction, Head, SessionKey
from shared_core.runtime.replay import repeatable
from shared_core.runtime.threads import is_done, twin
from shared_core.stores import open_store
from shared_core.stores.base import Store

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

T = TypeVar("T")


class ContextWindow:
    """Stores one conversation in full, and builds prompts from it that fit a token budget.

    Call `add` with each message and `build` before each model call.

    It is thread-safe, and each method that can wait has an async twin whose name starts with `a`.

    Every option is a keyword; `shared_core.options.WindowOptions` describes them.
    """

    def __init__(self, **options: Unpack[WindowOptions]) -> None:
        settings = settings_from(options)
        key = session_key(options.get("session_id", "default"), options.get("user_id"))
        store = open_store(options.get("store"))
        owned = store is not options.get("store") or getattr(store, "closes_with_window", False)
        self._start(store, key, settings, owns_store=owned)

    def _start(self, store: Store, key: SessionKey, settings: Settings, *, owns_store: bool) -> None:
        self._log = open_log(store, key, settings)
        self._engine = Engine(self._log)
        self._owns_store = owns_store

    def for_session(self, session_id: str, user_id: str | None = None) -> ContextWindow:
        """A window on another session, with the same options and store. Closing it leaves the store open."""
        window = object.__new__(ContextWindow)
        window._start(self.store, session_key(session_id, user_id), self._log.settings, owns_store=False)
        return window

    def new_session(self, session_id: str | None = None) -> ContextWindow:
        """Start a session for the same user with this session's summary, system prompt and pins.

        Returns a window on the new session. This session keeps its messages, and this window still owns the
        store. Forgetting a message here removes it from the new session too.
        """
        return self.for_session(starting.start(self._log, session_id), self.user_id)

    @property
    def budget(self) -> int:
        """The most tokens that a prompt may take: `max_tokens` less `reserved_tokens`."""
        return self._log.settings.budget

    @property
    def counter(self) -> TokenCounter:
        """The token counter in use."""
        return self._log.settings.counter

    @property
    def policy(self) -> Policy:
        """The policy in use, which decides what happens to older messages."""
        return self._log.settings.policy

    @property
    def long_term(self) -> bool:
        """Whether recall also searches the user's other sessions."""
        return self._log.settings.long_term

    @property
    def cache_breakpoints(self) -> bool:
        """Whether prompts carry markers for the provider's prompt cache."""
        return self._log.settings.cache_breakpoints

    @property
    def store(self) -> Store:
        """The store that holds the session."""
        return self._log.store

    @property
    def session_id(self) -> str:
        """The id of the session."""
        return self._log.key.session_id

    @property
    def user_id(self) -> str | None:
        """The id of the session's user, if it has one."""
        return self._log.key.user_id

    def add(self, message: MessageLike) -> Message:
        """Store a `Message`, or a message in OpenAI or Anthropic format, and return it as stored.

        An Anthropic message with tool results may be stored as several messages; the last is returned.
        """
        return self._log.append(read(message))[-1]

    def add_many(self, messages: Iterable[MessageLike]) -> list[Message]:
        """Store `messages` together, all or none, and return them as stored."""
        return self._log.append(read_all(messages))

    def build(
        self,
        pending: Iterable[MessageLike] = (),
        query: str | None = None,
        tools: Sequence[Tool] = (),
        *,
        reserved_tokens: int = 0,
    ) -> Prompt:
        """Build the prompt for the next request, compacting first if that is due.

        Args:
            pending: Messages that are sent last and not stored.
            query: What to recall for; `""` for nothing. Default: the user message of the open turn.
            tools: The request's tool schemas, to be counted.
            reserved_tokens: Taken off the budget for this prompt, beside the window's own.
        """
        if query is not None and not isinstance(query, str):
            raise InvalidOptionError(f"query must be a string, not {type(query).__name__}.")
        unsent = read_all(pending, "pending") if pending != () else ()
        reserved = whole_number("reserved_tokens", reserved_tokens, 0)
        return self._engine.build(unsent, query, tool_list(tools), reserved)

    def send(
        self,
        call: Callable[[Prompt], T],
        pending: Iterable[MessageLike] = (),
        query: str | None = None,
        tools: Sequence[Tool] = (),
    ) -> T:
        """Build a prompt and return `call(prompt)`. The other arguments are those of `build`.

        If the provider refuses the prompt as too long, `call` is tried up to three more times with a smaller
        one. After that, `BudgetError` is raised.
        """
        recovery, unsent = Recovery(), read_all(pending, "pending")
        while True:
            prompt = self.build(unsent, query, tools, reserved_tokens=recovery.reserved)
            try:
                return call(prompt)
            except Exception as error:
                recovery.after(error, prompt)

    async def asend(
        self,
        call: Callable[[Prompt], Awaitable[T]],
        pending: Iterable[MessageLike] = (),
        query: str | None = None,
        tools: Sequence[Tool] = (),
    ) -> T:
        """Like `send`, for an async `call`."""
        recovery, unsent = Recovery(), read_all(pending, "pending")
        while True:
            prompt = await self.abuild(unsent, query, tools, reserved_tokens=recovery.reserved)
            try:
                return await call(prompt)
            except Exception as error:
                recovery.after(error, prompt)

    def report_usage(
        self,
        sent: Prompt | Iterable[MessageLike],
        prompt_tokens: int,
        tools: Sequence[Tool] = (),
        *,
        whole: bool = True,
    ) -> None:
        """Improve an estimating counter with the number of tokens that the provider billed for `sent`.

        `prompt_tokens` must include cached tokens. Pass `whole=False` if the request also held text of a
        steady size that is not in `sent`.
        """
        messages = sent.messages if isinstance(sent, Prompt) else read_all(sent, "sent")
        report_usage(self._log.settings, messages, prompt_tokens, tool_list(tools), whole=whole)

    def history(self) -> list[Message]:
        """Every stored message, oldest first, including those that have left the prompt."""
        return [entry.message for entry in self.store.read(self._log.key)]

    def search(self, query: str, limit: int = 10) -> list[Hit]:
        """The stored messages that match `query`, best first."""
        if not isinstance(query, str):
            raise InvalidOptionError(f"query must be a string, not {type(query).__name__}.")
        return self._engine.recaller.search(query, whole_number("limit", limit))

    @repeatable
    def turns(self, *, limit: int | None = 20, **filters: Unpack[TurnFilters]) -> list[Turn]:
        """Records of the turns that pass every filter, newest first. A `limit` of None gives them all."""
        return find_turns(self._log, filters, limit)

    @repeatable
    def topics(self, query: str | None = None, limit: int | None = None) -> list[Topic]:
        """The keywords of each compacted range of messages: newest first, or best first for a `query`."""
        return find_topics(self._log, query, limit)

    def replace(self, messages: Iterable[MessageLike]) -> None:
        """Replace the history with `messages`. An unchanged start keeps its token counts and summaries."""
        forget_descendants.replace_all(self._log, read_all(messages))

    def rewind(self, turns: int = 1) -> list[Message]:
        """Drop the newest turns, each a user message and all that follows it, and return their messages."""
        return rewinding.rewind(self._log, whole_number("turns", turns, 0))

    def compact(self, *, dry_run: bool = False, background: bool = False) -> Compaction | None:
        """Compact now, even if it is not due, and return the record of the compaction.

        Returns None if there is nothing to evict, or if `background` is set. A `dry_run` stores nothing and
        calls no model: its figures are those of the built-in summarizer.
        """
        if background and not dry_run:
            jobs.start(self._log, self._engine.compact)
            return None
        return self._engine.compact(dry_run=dry_run)

    def compactions(self) -> list[Compaction]:
        """The record of every compaction, oldest first."""
        return self.store.events(self._log.key)

    def prompt_at(self, compaction: Compaction | int | None = None, *, message: int | None = None) -> Prompt:
        """The prompt as it stood just before `compaction`, or just after message number `message`.

        Give one of the two. The result has no recalled block, and may be over the budget.
        """
        if message is not None and compaction is None:
            return self._engine.shown(past.at_message(self._log, message))
        if compaction is not None and message is None:
            return self._engine.shown(past.before_compaction(self._log, compaction))
        raise InvalidOptionError("prompt_at takes either a compaction or message=.")

    def flush(self, timeout: float | None = None) -> bool:
        """Wait for the compaction that runs in the background, if any. Returns False on a time-out."""
        job = jobs.running(self._log)
        return job is None or not futures.wait([job], timeout).not_done

    async def aflush(self, timeout: float | None = None) -> bool:
        """Wait for the compaction that runs in the background, if any. Returns False on a time-out."""
        job = jobs.running(self._log)
        return job is None or await is_done(job, timeout)

    def head(self) -> Head:
        """The session's counters. They are cheap to read, and change whenever the session does."""
        return self.store.head(self._log.key)

    def stats(self) -> Stats:
        """The session's message, token and compaction counts. Reading them never compacts."""
        return self._engine.stats()

    def task(self) -> str | None:
        """The id of the current task. None before there is one, and under any policy but `task`."""
        return self._engine.task()

    def pin(self, message: Message | int) -> None:
        """Keep a stored message (or message number) in every prompt, bringing it back if it was evicted."""
        pinning.set_pinned(self._log, _seq_of(message), True)

    def unpin(self, message: Message | int) -> None:
        """Let a pinned message (or message number) be evicted again."""
        pinning.set_pinned(self._log, _seq_of(message), False)

    def forget(self, *messages: Message | int) -> int:
        """Delete stored messages (or message numbers), and remove their text from summaries and recall.

        Returns how many messages were deleted.
        """
        return forget_descendants.forget(self._log, [_seq_of(message) for message in messages])

    def clear(self, *, compactions: bool = False) -> None:
        """Delete the session's messages and summaries. With `compactions`, delete its compaction records."""
        if compactions:
            self._log.last = None
            forget_descendants.drop(self.store, self._log.key, self._log.notes)
        else:
            forget_descendants.replace_all(self._log, [])

    def close(self) -> None:
        """Close the store, unless you passed it in as an object. A running compaction finishes first."""
        if self._owns_store:
            if job := jobs.running(self._log):
                job.add_done_callback(lambda _: self.store.close())
            else:
                self.store.close()

    anew_session = twin(new_session)
    aadd = twin(add)
    aadd_many = twin(add_many)
    abuild = twin(build)
    ahistory = twin(history)
    asearch = twin(search)
    aturns = twin(turns)
    atopics = twin(topics)
    areplace = twin(replace)
    arewind = twin(rewind)
    acompact = twin(compact)
    acompactions = twin(compactions)
    aprompt_at = twin(prompt_at)
    astats = twin(stats)
    atask = twin(task)
    apin = twin(pin)
    aunpin = twin(unpin)
    aforget = twin(forget)
    aclear = twin(clear)
    aclose = twin(close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _repr_html_(self) -> str:
        return drawn(self._engine.shown(self._log.view()), repr(self))

    def __repr__(self) -> str:
        policy = self.policy.name
        return f"ContextWindow(session_id={self.session_id!r}, policy={policy!r}, budget={self.budget})"


def _seq_of(message: Message | int) -> int:
    if isinstance(message, Message) and message.seq is None:
        raise InvalidOptionError("That message is not a stored one. Take it from history() or search().")
    return whole_number("A message's number", message.seq if isinstance(message, Message) else message)


def tool_list(tools: Any) -> Sequence[Tool]:
    if isinstance(tools, list | tuple):
        return tools
    if tools is None:
        return ()
    if isinstance(tools, str | Mapping) or not isinstance(tools, Iterable):
        raise InvalidOptionError(f"tools must be a list of tool schemas, not {type(tools).__name__}.")
    return list(tools)
