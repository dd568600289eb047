"""Opens a memory's session from its options, saves it as data, and loads it again."""

from collections.abc import Mapping, Sequence
from typing import Any

from llama_index.core.llms import LLM
from llama_index.core.storage.chat_store import SimpleChatStore

from llamaindex_ctxwin.external import store_for
from llamaindex_ctxwin.llm import unfitted
from llamaindex_ctxwin.options import billed_names, window_options
from llamaindex_ctxwin.saved_buffer import SavedBuffer, read_buffer
from llamaindex_ctxwin.session import ChatSession
from shared_core import ContextWindow
from shared_core.errors import CtxwinError, warn
from shared_core.hosts.snapshots import Snapshot, snapshot
from shared_core.options.settings import Settings
from shared_core.records import SessionKey
from shared_core.stores.base import Store

_NAMES = "billed_as"
_ALIASES = {"token_limit": "max_tokens", "chat_store_key": "session_id", "tokenizer_fn": "counter"}


class _MirrorWindow(ContextWindow):
    """Closes its store although that came as an object, because it was made for this window alone."""

    def _start(self, store: Store, key: SessionKey, settings: Settings, *, owns_store: bool) -> None:
        super()._start(store, key, settings, owns_store=True)


def open_session(options: Mapping[str, Any], names: Sequence[str]) -> ChatSession:
    """Open a session from the core's `options`, which may also hold a `chat_store`."""
    own = dict(options)
    if (chat_store := own.pop("chat_store", None)) is None:
        return ChatSession(ContextWindow(**own), options, names)
    own["store"] = mirror = store_for(chat_store, own)
    try:
        return ChatSession(_MirrorWindow(**own), options, names)
    except CtxwinError:
        mirror.close()
        raise


def save(session: ChatSession) -> dict[str, Any]:
    in_memory = isinstance(session.options.get("chat_store"), SimpleChatStore)
    return snapshot(session.window, {**session.options, _NAMES: session.names}, whole=in_memory)


def load(data: object, keywords: Mapping[str, Any], *, rejoin: bool = False) -> ChatSession:
    """Load the session in `data`, with `keywords` overriding its options.

    With `rejoin`, the window that was saved is reused if it is still in this process and unchanged.
    """
    given = {_ALIASES.get(name, name): unfitted(value) for name, value in keywords.items()}
    if (llm := given.pop("llm", None)) is not None:
        given.setdefault("model", None)
    if buffer := read_buffer(data, given):
        return _from_buffer(buffer, llm)
    saved = Snapshot(data)
    options = saved.options(given)
    names = options.pop(_NAMES, ())
    options = window_options(options, llm=llm, chat_store_key=None, token_limit=None, tokenizer_fn=None)
    if "model" in given:
        names = billed_names(options.get("model"), given["model"] if llm is None else llm)
    if rejoin and (window := saved.original()):
        return ChatSession(window, options, names)
    session = open_session(options, names)
    try:
        saved.fill(session.window, options)
    except CtxwinError:
        session.window.close()
        raise
    return session


def _from_buffer(buffer: SavedBuffer, llm: LLM | None) -> ChatSession:
    options = window_options(
        buffer.options, llm=llm, chat_store_key=None, token_limit=None, tokenizer_fn=None
    )
    model = buffer.options.get("model") if llm is None else llm
    session = open_session(options, billed_names(options.get("model"), model))
    try:
        if not session.window.head().messages:
            session.add_many(buffer.chats)
        elif session.log()[: len(buffer.chats)] != buffer.chats:
            warn("The store has other messages for this session, so the saved buffer's were not loaded.")
    except CtxwinError:
        session.window.close()
        raise
    return session
