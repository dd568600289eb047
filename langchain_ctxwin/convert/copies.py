"""Converting a prompt's messages once, and handing out copies that a host may edit."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

from langchain_core.messages import BaseMessage
from pydantic import BaseModel

from langchain_ctxwin.convert.outbound import to_send
from shared_core.frozen import thaw
from shared_core.messages import Message

# A window is copied whole on every turn. Filling pydantic's slots directly is several times faster than
# model_copy, which would also share the nested data.
_new = object.__new__
_set_fields, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)


class Copies:
    """Makes LangChain messages of one session's successive prompts. It holds about two prompts' worth."""

    def __init__(self) -> None:
        # Each entry holds its Message, so that the id cannot pass to another object.
        self._known: dict[int, tuple[Callable[[], BaseMessage], Message]] = {}

    def of(self, messages: Sequence[Message]) -> list[BaseMessage]:
        known = self._known
        if len(known) > 2 * len(messages):
            known = self._known = {id(m): entry for m in messages if (entry := known.get(id(m)))}
        return [(known.get(id(m)) or known.setdefault(id(m), (_copier(m), m)))[0]() for m in messages]


def _copier(message: Message) -> Callable[[], BaseMessage]:
    model = to_send(message)
    kind, fields, extra = type(model), vars(model), model.model_extra
    given = {name for name, value in fields.items() if value and name != "type"} | {"content"}
    mutable: list[tuple[str, Any, Any]] = [
        (name, _copy_function(name, value), value)
        for name, value in fields.items()
        if isinstance(value, dict | list | tuple)
    ]

    def copy() -> BaseMessage:
        own = fields.copy()
        for name, function, value in mutable:
            own[name] = function(value)
        new = _new(kind)
        _set_fields(new, own)
        _set_given(new, given.copy())
        _set_extra(new, thaw(extra) if extra else {})
        _set_private(new, None)
        return new

    return copy


def _copy_function(name: str, value: Any) -> Callable[[Any], Any]:
    if not value and not isinstance(value, tuple):
        return dict.copy if isinstance(value, dict) else list.copy
    return deepcopy if name == "artifact" else thaw
