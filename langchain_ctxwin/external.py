"""Lets `store` be a LangChain chat history, or a function that returns one for each session."""

import inspect
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from langchain_ctxwin.convert import to_message, to_send
from langchain_ctxwin.session_fields import SessionFields
from shared_core.counters.choice import counter_for
from shared_core.errors import InvalidOptionError
from shared_core.hosts.external.history import SessionUsers
from shared_core.hosts.external.store import MirrorStore
from shared_core.messages import ORIGIN, Message
from shared_core.records import SessionKey
from shared_core.runtime.threads import call


def mirrored(options: Mapping[str, Any], fields: SessionFields | None = None) -> dict[str, Any]:
    """`options`, with a chat history in `store` wrapped as a core store. ctxwin's data goes to `sidecar`."""
    options = dict(options)
    store, sidecar, model = options.get("store"), options.pop("sidecar", None), options.get("model")
    if isinstance(store, type) or not (is_history(store) or callable(store)):
        if sidecar is not None:
            raise InvalidOptionError("sidecar goes with a chat history as store. Give this one as store.")
        return options
    if is_history(store) and options.get("session_id") is None:
        if name := getattr(store, "session_id", None):
            options["session_id"] = str(name)
        elif sidecar is not None:
            raise InvalidOptionError(
                f"This {type(store).__name__} has no session_id to keep it apart in the sidecar. Give one."
            )
    fields = fields or SessionFields()
    if not fields.ids and sidecar is not None and options.get("session_id") is None:
        raise InvalidOptionError(
            "This function's history has no session_id to keep it apart in the sidecar. Give one."
        )
    counter = counter_for(model if isinstance(model, str) else None, options.get("counter"))
    return {
        **options,
        "store": MirrorStore(
            _Histories(store, fields).of, sidecar, counter, options.get("clock"), options.get("notes")
        ),
    }


class _Histories:
    """Finds each session's history, and refuses one that would serve two."""

    def __init__(self, given: Any, fields: SessionFields) -> None:
        self._factory: Callable[..., Any]
        self._factory, self._takes_user = (
            (lambda _: given, False) if is_history(given) else _caller(given, fields.ids)
        )
        self._fields = fields
        self.only_async = False
        self._lock = threading.Lock()
        self._users = SessionUsers(
            "Two users have one session_id, and would share its chat history. "
            "Give store a function that takes session_id and user_id."
        )
        # By id, because histories that are pydantic models have no hash.
        self._owners: dict[int, tuple[SessionKey, weakref.ref[Any]]] = {}

    def of(self, key: SessionKey) -> "_History":
        history = call(self._factory, self._fields.values(key))
        if not is_history(history):
            raise InvalidOptionError(f"store must return a chat history, not {type(history).__name__}.")
        if hasattr(history, "all_messages"):
            raise InvalidOptionError(
                "A ContextWindowHistory shows only its window, so it is no store. Give its window.store."
            )
        self._claim(history, key)
        return _History(history, self)

    def _claim(self, history: Any, key: SessionKey) -> None:
        owners, mark = self._owners, id(history)
        with self._lock:
            if not self._takes_user:
                self._users.claim(key)
                key = SessionKey(None, key.session_id)
            if mark not in owners:
                owners[mark] = (key, weakref.ref(history, lambda _: owners.pop(mark, None)))
            if owners[mark][0] != key:
                raise InvalidOptionError(
                    f"One {type(history).__name__} cannot hold several sessions. "
                    "Give store a function that returns a history of its own for each session_id."
                )


class _History:
    def __init__(self, history: Any, family: _Histories) -> None:
        self._history, self._family = history, family

    def read(self) -> Sequence[BaseMessage]:
        # Only a failure tells that a history is async only. The mirror reads before it first writes, and a
        # read is safe to try twice.
        if not self._family.only_async:
            try:
                return list(self._history.messages)
            except Exception:
                if not _has_own_async_read(self._history):
                    raise
                messages = self._read_async()
                self._family.only_async = True
                return messages
        return self._read_async()

    def append(self, items: list[BaseMessage]) -> None:
        call(self._history.aadd_messages if self._family.only_async else self._history.add_messages, items)

    def replace(self, items: list[BaseMessage]) -> None:
        call(self._history.aclear if self._family.only_async else self._history.clear)
        if items:
            self.append(items)

    def to_message(self, item: BaseMessage) -> Message:
        return to_message(item)

    def to_item(self, message: Message) -> BaseMessage:
        item = to_send(message)
        item.response_metadata.pop(ORIGIN, None)
        return item

    def _read_async(self) -> list[BaseMessage]:
        return list(call(self._history.aget_messages))


def is_history(value: object) -> bool:
    # By shape, because LangChain 2 drops the base class.
    return all(hasattr(type(value), name) for name in ("add_messages", "aget_messages", "clear"))


def _has_own_async_read(history: Any) -> bool:
    inherited = type(history).aget_messages.__qualname__.startswith("BaseChatMessageHistory.")
    # SQL histories define both forms, and say which one works.
    return not inherited and bool(getattr(history, "async_mode", True))


def _caller(
    factory: Callable[..., Any], ids: Sequence[str]
) -> tuple[Callable[[Mapping[str, Any]], Any], bool]:
    """`factory` as a function of the values of the fields `ids`, and whether it takes the user."""
    try:
        signature = inspect.signature(factory)
    except ValueError:  # A built-in, such as a dict's __getitem__.
        return lambda values: factory(*(values[name] for name in ids)), "user_id" in ids
    user = ["user_id"] if "user_id" in signature.parameters and "user_id" not in ids else []
    # Each form is the fields to pass by position, and those to pass by name. Only a lone one has a position.
    forms: list[tuple[Sequence[str], Sequence[str]]] = [((), [*ids, *user])]
    if len(ids) == 1:
        forms = [*(forms if ids[0] in signature.parameters else ()), (ids, user), (ids, ())]
    taken = [form for form in forms if _binds(signature, *form[0], **dict.fromkeys(form[1], ""))]
    if not taken:
        wanted = dict.fromkeys(f"({', '.join(names)})" for names in (ids, dict.fromkeys([*ids, "user_id"])))
        raise InvalidOptionError(
            f"A function as store must take {' or '.join(wanted)}, not ({', '.join(signature.parameters)})."
        )
    placed, named = taken[0]

    def history_of(values: Mapping[str, Any]) -> Any:
        return factory(*(values[name] for name in placed), **{name: values[name] for name in named})

    return history_of, "user_id" in (*placed, *named)


def _binds(signature: inspect.Signature, /, *args: str, **kwargs: str) -> bool:
    try:
        signature.bind(*args, **kwargs)
    except TypeError:
        return False
    return True
