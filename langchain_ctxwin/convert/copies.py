"""Converting a prompt's messages once, and handing out copies that a host may edit."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage
from pydantic import BaseModel

from langchain_ctxwin.convert.kinds import BLANKS
from langchain_ctxwin.convert.outbound import fields_of
from shared_core.frozen import thaw
from shared_core.messages import Message

# A window is copied whole on every turn. Filling pydantic's slots directly is several times faster than
# model_copy, which would also share the nested data.
_new = object.__new__
_set_fields, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)


class _Mould(NamedTuple):
    kind: type[BaseMessage]
    fields: dict[str, Any]
    given: set[str]
    nested: list[tuple[str, Callable[[Any], Any], Any]]
    """The fields that hold data which can be edited, each with the function that copies it."""
    extra: dict[str, Any]
    source: Message
    """Held so that its id, the mould's key, cannot pass to another object."""


class Copies:
    """Makes LangChain messages of one session's successive prompts. It holds about two prompts' worth."""

    def __init__(self) -> None:
        self._moulds: dict[int, _Mould] = {}

    def of(self, messages: Sequence[Message]) -> list[BaseMessage]:
        moulds = self._moulds
        if len(moulds) > 2 * len(messages):
            moulds = self._moulds = {id(m): kept for m in messages if (kept := moulds.get(id(m)))}
        copies = []
        for message in messages:
            mould = moulds.get(id(message)) or moulds.setdefault(id(message), _mould(message))
            kind, fields, given, nested, extra, _ = mould
            fields = fields.copy()
            fields["additional_kwargs"], fields["response_metadata"] = {}, {}
            if kind is AIMessage:
                fields["tool_calls"], fields["invalid_tool_calls"] = [], []
            if nested:
                for name, copy, value in nested:
                    fields[name] = copy(value)
            new = _new(kind)
            _set_fields(new, fields)
            _set_given(new, given.copy())
            _set_extra(new, thaw(extra) if extra else {})
            _set_private(new, None)
            copies.append(new)
        return copies


def _mould(message: Message) -> _Mould:
    kind, fields = fields_of(message)
    blank = BLANKS[kind]
    extra = {name: fields.pop(name) for name in fields.keys() - blank.keys()}
    given = {name for name, value in fields.items() if value != blank[name]}
    nested: list[Any] = [
        (name, deepcopy if name == "artifact" else thaw, fields[name])
        for name in given
        if not isinstance(fields[name], str)
    ]
    return _Mould(kind, fields, {"content", *given, *extra}, nested, extra, message)
