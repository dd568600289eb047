"""ctxwin's recall as a block of LlamaIndex's own `Memory`."""

from typing import Any

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.memory import BaseMemoryBlock
from pydantic import Field
from typing_extensions import Unpack

from llamaindex_ctxwin.keywords import BlockOptions, RecallOptions
from llamaindex_ctxwin.messages import to_message, to_messages
from llamaindex_ctxwin.tracing import trace
from shared_core.engine.log import Log
from shared_core.engine.modes import open_log
from shared_core.errors import InvalidOptionError, whole_number
from shared_core.options.settings import session_key, settings_from
from shared_core.prompt.parts import block_alone
from shared_core.recall import Recaller
from shared_core.runtime.threads import off_loop
from shared_core.stores import open_store

_OPTIONS = tuple(RecallOptions.__annotations__)


class _Archive:
    """The flushed messages of every session that the block serves."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._settings = settings_from(options)
        self._user_id = session_key("any", options.get("user_id")).user_id
        self._given = options.get("store")
        self._store = open_store(self._given)

    def add(self, chats: list[ChatMessage]) -> None:
        session_id = chats[0].additional_kwargs.get("session_id")
        self._log(session_id).append(to_messages(chats))

    def recall(self, session_id: str | None, query: str, tokens: int) -> str:
        log, settings = self._log(session_id), self._settings
        recaller = Recaller(
            log.store, log.key, settings.counter, long_term=settings.long_term, embedder=settings.embedder
        )
        before = log.store.head(log.key).seq + 1
        found = recaller.recall(query, before=before, shown=(), tokens=tokens, now=log.now())
        trace(block_alone(found, tokens))
        return found.message.text if found else ""

    def close(self) -> None:
        if self._store is not self._given:
            self._store.close()

    def _log(self, session_id: str | None) -> Log:
        return open_log(self._store, session_key(session_id or "default", self._user_id), self._settings)

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Archive":
        return self  # It is a database, which a workflow's copy of its state must go on writing to.


class RecallBlock(BaseMemoryBlock[str]):
    """Keeps the messages that a `Memory` flushes, and quotes those that the newest question needs.

    Besides a block's own arguments it takes `max_tokens`, the most that it quotes, and these options of
    `ContextWindow`: `model`, `counter`, `embeddings`, `store`, `user_id`, `long_term` and `clock`.
    """

    name: str = "recall"
    """The block's name, which LlamaIndex puts around its text in the prompt."""
    max_tokens: int = 1000
    """The most tokens that the block quotes."""
    archive: _Archive = Field(exclude=True, repr=False)

    def __init__(self, *, max_tokens: int = 1000, **options: Unpack[BlockOptions]) -> None:
        given: dict[str, Any] = dict(options)
        own = {name: given.pop(name) for name in BaseMemoryBlock.model_fields if name in given}
        for name in sorted(given.keys() - _OPTIONS):
            raise InvalidOptionError(f"RecallBlock has no option {name}. It takes {', '.join(_OPTIONS)}.")
        own |= {"max_tokens": whole_number("max_tokens", max_tokens), "archive": _Archive(given)}
        super().__init__(**own)

    def close(self) -> None:
        """Close the store, unless you passed it in as an object."""
        self.archive.close()

    async def _aput(self, messages: list[ChatMessage]) -> None:
        if messages:
            await off_loop(self.archive.add, messages)

    async def _aget(self, messages: list[ChatMessage] | None = None, **block_kwargs: Any) -> str:
        question = next((chat for chat in reversed(messages or ()) if chat.role == "user"), None)
        if question is None:
            return ""
        query = to_message(question).text
        return await off_loop(self.archive.recall, block_kwargs.get("session_id"), query, self.max_tokens)
