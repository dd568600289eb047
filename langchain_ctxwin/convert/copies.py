"""Converting a prompt's messages once, and handing out copies that a host may edit."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from sys import getrefcount
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from pydantic import BaseModel

from langchain_ctxwin.convert.kinds import BLANKS, CLASSES
from langchain_ctxwin.convert.outbound import fields_of
from shared_core.frozen import thaw
from shared_core.messages import Message

# Filling pydantic's slots directly is several times faster than model_copy, which would also share the
# nested data.
_new = object.__new__
_set_fields, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)


class _Mould:
    """One message's fields, and the last copy that was made of them."""

    extra: dict[str, Any]
    __slots__ = ("extra", "fields", "given", "kind", "last", "nested", "source")

    def __init__(self, message: Message) -> None:
        self.source = message  # Held so that its id, the mould's key, cannot pass to another object.
        self.last: Any = None
        self.nested: list[tuple[str, Callable[[Any], Any]]] = []
        if _is_plain(message):
            self.kind, self.extra, self.given = CLASSES[message.role], {}, {"content"}
            self.fields = BLANKS[self.kind] | {"content": message.content}
            return
        self.kind, fields = fields_of(message)
        blank = BLANKS[self.kind]
        self.extra = {name: fields.pop(name) for name in fields.keys() - blank.keys()}
        given = {name for name, value in fields.items() if value != blank[name]}
        self.nested = [
            (name, deepcopy if name == "artifact" else thaw)
            for name in given
            if not isinstance(fields[name], str)
        ]
        self.fields, self.given = fields, {"content", *given, *self.extra}

    def copy(self) -> BaseMessage:
        fields = self.fields.copy()
        fields["additional_kwargs"], fields["response_metadata"] = {}, {}
        if self.kind is AIMessage:
            fields["tool_calls"], fields["invalid_tool_calls"] = [], []
        for name, copy in self.nested:
            fields[name] = copy(self.fields[name])
        new = _new(self.kind)
        _set_fields(new, fields)
        _set_given(new, self.given.copy())
        _set_extra(new, thaw(self.extra) if self.extra else {})
        _set_private(new, None)
        if not self.extra and self.fields.get("artifact") is None:
            self.last = new
        return new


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
            mould = moulds.get(id(message)) or moulds.setdefault(id(message), _Mould(message))
            # A copy that its receiver has dropped unedited is as good as a new one, at a third of the cost.
            last = mould.last
            if getrefcount(last) != _UNHELD or last.__dict__ != mould.fields or last.__pydantic_extra__:
                last = mould.copy()
            copies.append(last)
        return copies


def _is_plain(m: Message) -> bool:
    unadorned = not (m.native or m.metadata or m.extra or m.tool_calls) and m.name is None and m.id is None
    return unadorned and type(m.content) is str and m.role in ("user", "assistant")


def _unheld() -> int:
    """The count of references, taken as `Copies.of` takes it, to an object that only one holder has."""
    holder = [object()]
    last = holder[0]
    return getrefcount(last)


_UNHELD = _unheld()
