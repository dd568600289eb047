"""Converts a prompt's messages once, and hands out copies that the caller may edit."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from operator import is_
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from langchain_ctxwin._compat import unvalidated
from langchain_ctxwin.convert.kinds import BLANKS, CLASSES
from langchain_ctxwin.convert.outbound import fields_of
from shared_core.frozen import thaw
from shared_core.messages import Message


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
        return unvalidated(self.kind, fields, self.given.copy(), thaw(self.extra) if self.extra else {})


class Copies:
    """Converts one session's prompts to LangChain messages, reusing the work of the previous prompt."""

    def __init__(self) -> None:
        # Replaced whole and never changed, so that threads can share it.
        self._last: tuple[tuple[Message, ...], list[_Mould]] = ((), [])

    def of(self, messages: Sequence[Message]) -> list[BaseMessage]:
        last, moulds = self._last
        if len(last) <= len(messages) and all(map(is_, last, messages)):
            moulds = [*moulds, *map(_Mould, messages[len(last) :])]
        else:
            known = dict(zip(map(id, last), moulds, strict=True))
            moulds = [known.get(id(message)) or _Mould(message) for message in messages]
        self._last = (tuple(messages), moulds)
        return [mould.copy() for mould in moulds]


def _is_plain(m: Message) -> bool:
    unadorned = not (m.native or m.metadata or m.extra or m.tool_calls) and m.name is None and m.id is None
    return unadorned and type(m.content) is str and m.role in ("user", "assistant")
