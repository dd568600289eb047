"""Converting a prompt's messages once, and handing out copies that a host may edit."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from operator import attrgetter, is_
from sys import getrefcount
from typing import Any, NamedTuple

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
_fields_of, _extra_of = attrgetter("__dict__"), vars(BaseModel)["__pydantic_extra__"].__get__


class _Mould:
    """One message's fields, to make copies of."""

    extra: dict[str, Any]
    __slots__ = ("extra", "fields", "given", "kind", "nested")

    def __init__(self, message: Message) -> None:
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
        return new

    @property
    def unedited(self) -> dict[str, Any] | None:
        """The fields of a copy that nobody has edited, or None if a comparison cannot tell."""
        return None if self.extra or self.fields.get("artifact") is not None else self.fields


class _Batch(NamedTuple):
    """One prompt's messages, in parallel lists that never change, so that threads can share them."""

    messages: tuple[Message, ...]
    moulds: list[_Mould]
    unedited: list[dict[str, Any] | None]
    copies: list[BaseMessage]


class Copies:
    """Makes LangChain messages of one session's successive prompts. It holds one prompt's worth."""

    def __init__(self) -> None:
        self._last = _Batch((), [], [], [])

    def of(self, messages: Sequence[Message]) -> list[BaseMessage]:
        last = self._last
        if len(last.messages) > len(messages) or not all(map(is_, last.messages, messages)):
            # Stored at once: the old batch's references would make every copy look held.
            last = self._last = _rearranged(last, messages)
        moulds, unedited, copies = last.moulds.copy(), last.unedited.copy(), _renewed(last)
        for message in messages[len(moulds) :]:
            mould = _Mould(message)
            moulds.append(mould)
            unedited.append(mould.unedited)
            copies.append(mould.copy())
        self._last = _Batch(tuple(messages), moulds, unedited, copies)
        return copies.copy()


def _rearranged(last: _Batch, messages: Sequence[Message]) -> _Batch:
    """A batch for `messages` that takes over what it can of `last`."""
    places = dict(zip(map(id, last.messages), range(len(last.messages)), strict=True))
    moulds, copies = [], []
    for message in messages:
        place = places.pop(id(message), None)
        mould = _Mould(message) if place is None else last.moulds[place]
        moulds.append(mould)
        copies.append(mould.copy() if place is None else last.copies[place])
    return _Batch(tuple(messages), moulds, [mould.unedited for mould in moulds], copies)


def _renewed(last: _Batch) -> list[BaseMessage]:
    """A copy of each message. One that its receiver has dropped unedited is as good as a fresh one."""
    copies = last.copies.copy()  # Claimed before they are counted, so that no two threads take one.
    counts = list(map(getrefcount, copies))
    if (
        counts.count(_UNHELD) == len(copies)
        and list(map(_fields_of, copies)) == last.unedited
        and not any(map(_extra_of, copies))
    ):
        return copies
    return [
        copy if count == _UNHELD and copy.__dict__ == fields and not copy.__pydantic_extra__ else mould.copy()
        for copy, count, fields, mould in zip(copies, counts, last.unedited, last.moulds, strict=True)
    ]


def _is_plain(m: Message) -> bool:
    unadorned = not (m.native or m.metadata or m.extra or m.tool_calls) and m.name is None and m.id is None
    return unadorned and type(m.content) is str and m.role in ("user", "assistant")


def _unheld() -> int:
    """The count of references, taken as `_renewed` takes it, to an object that only a batch holds."""
    held = [object()]
    claimed = held.copy()
    return next(map(getrefcount, claimed))


_UNHELD = _unheld()
