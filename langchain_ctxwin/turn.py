"""One call of a chain with memory: all of its logic, in blocking form, apart from running the chain."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from langchain_ctxwin.chain import Overhead, tool_schemas
from langchain_ctxwin.models import unobserved
from langchain_ctxwin.sessions import Session
from langchain_ctxwin.shapes import Keys
from shared_core.messages import ORIGIN, SYSTEM_ROLES, Message


class Turn:
    """`prepare` stores no message, so it can be repeated. Only `finish` does."""

    def __init__(
        self, session: Session, keys: Keys, overhead: Overhead, input: Any, tools: Sequence[Any] | None
    ) -> None:
        self._session, self._keys, self._overhead, self._input = session, keys, overhead, input
        self._tools = overhead.tools if tools is None else tool_schemas(tools)
        self._question = keys.question(input)
        self._sent: list[BaseMessage] = []

    def prepare(self) -> Any:
        """The chain's input, with the window in it."""
        window, copies = self._session
        key = self._keys.question_key(self._input)
        template = self._overhead.template_tokens(window.counter, self._input, key, self._question)
        with unobserved():
            prompt = window.build(self._question, tools=self._tools, reserved_tokens=template)
        self._sent = copies.of(prompt.messages)
        split = next((n for n, m in enumerate(prompt.messages) if _is_pending(m)), len(self._sent))
        return self._keys.chain_input(self._input, list(self._sent), split, as_text=self._overhead.wants_text)

    def finish(self, output: Any) -> None:
        """Store the question and the answer, both or neither."""
        self._session.window.add_many([*self._question, *self._keys.answer(output, self._sent)])


def _is_pending(message: Message) -> bool:
    written = message.metadata.get(ORIGIN) not in (None, "shortened")
    return message.seq is None and not written and message.role not in SYSTEM_ROLES
