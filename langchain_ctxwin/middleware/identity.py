"""Works out the thread id and user id of an agent's run."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from langchain_core.messages import BaseMessage
from langchain_core.runnables.config import ensure_config

from shared_core.errors import InvalidOptionError
from shared_core.options.settings import session_key
from shared_core.records import SessionKey


def key_of(
    messages: Sequence[BaseMessage], context: object, defaults: Mapping[str, Any], *, stored: bool
) -> SessionKey:
    """The running thread's key. Ids come from its config, then its context, then the middleware's options."""
    config = ensure_config().get("configurable", {})
    given = context.get("user_id") if isinstance(context, Mapping) else getattr(context, "user_id", None)
    thread = _first(config.get("thread_id"), config.get("session_id"), defaults.get("session_id"))
    if thread is None and stored and messages:
        # Runs with no name must not overwrite each other in the store.
        thread = messages[0].id or None
    return named(thread, _first(config.get("user_id"), given), defaults, _nodes(config))


def named(thread: object, user: object, defaults: Mapping[str, Any], nodes: str = "") -> SessionKey:
    """The session key for `thread` and `user`. An id that is None is taken from `defaults`."""
    user = _first(user, defaults.get("user_id"))
    session = _text("thread_id", _first(thread, defaults.get("session_id"), "default")) + nodes
    return session_key(session or "default", None if user is None else _text("user_id", user))


def outer_thread(key: SessionKey) -> str | None:
    """The thread that the run in progress, whose key is `key`, is nested in. None if it is not nested."""
    nodes = _nodes(ensure_config().get("configurable", {}))
    return key.session_id.removesuffix(nodes) if nodes else None


def _nodes(config: Mapping[str, Any]) -> str:
    """An agent inside another graph has that one's thread id, and other messages. This tells them apart."""
    parents = [part.partition(":")[0] for part in config.get("checkpoint_ns", "").split("|")[:-1]]
    return "".join(f"/{name}" for name in parents if not name.isdigit())


def _first(*values: object) -> object:
    return next((value for value in values if value is not None), None)


def _text(name: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | UUID):
        raise InvalidOptionError(
            f"{name} must be a string, an integer or a UUID, not {type(value).__name__}."
        )
    return str(value)
