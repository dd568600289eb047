"""The interface to a user's own chat history, and helpers that call it safely."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from shared_core.errors import InvalidMessageError, InvalidOptionError, StoreError
from shared_core.messages import Message
from shared_core.records import SessionKey

T = TypeVar("T")


class History(Protocol):
    """One conversation in the user's own storage. Its items are the framework's own messages."""

    def read(self) -> Sequence[Any]:
        """Every item, oldest first."""

    def append(self, items: list[Any]) -> None: ...

    def replace(self, items: list[Any]) -> None:
        """Replace the whole conversation with `items`, which may be empty."""

    def to_message(self, item: Any) -> Message: ...

    def to_item(self, message: Message) -> Any:
        """Convert `message` to the framework's type, without ctxwin's own fields."""


class SessionUsers:
    """Refuses a second user of one session id, for histories that are found by that id alone."""

    def __init__(self, refusal: str) -> None:
        self._refusal = refusal
        self._users: dict[str, str] = {}

    def claim(self, key: SessionKey) -> None:
        if key.user_id and self._users.setdefault(key.session_id, key.user_id) != key.user_id:
            raise InvalidOptionError(self._refusal)


def attempt(action: str, function: Callable[..., T], *args: Any) -> T:
    """Call the user's code, and report its failure as a StoreError."""
    try:
        return function(*args)
    except InvalidOptionError:
        raise
    except Exception as error:
        kind = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    # Raised out here, so that it has no context: a driver's error may quote a password or a message.
    raise StoreError(f"The chat history could not be {action} ({kind}). Call it directly to see the cause.")


def messages_in(history: History, items: Sequence[Any]) -> list[Message]:
    messages: list[Message] = []
    try:
        for item in items:
            messages.append(history.to_message(item))
    except InvalidMessageError as error:
        raise StoreError(
            f"Message {len(messages) + 1:,} of the chat history cannot be used: {error} Mend or delete it."
        ) from None
    return messages


def rewrite(history: History, old: list[Any], new: list[Any]) -> None:
    """Replace `old` by `new`. Most backends empty themselves first, so a failure puts `old` back."""
    try:
        attempt("rewritten", history.replace, new)
    except StoreError:
        with suppress(StoreError):
            if old and len(attempt("read", history.read)) < len(old):
                attempt("rewritten", history.replace, old)
        raise
