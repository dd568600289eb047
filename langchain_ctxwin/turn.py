"""One call of a chain with memory: all of its logic, in blocking form, apart from running the chain."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs

from langchain_ctxwin._compat import unobserved
from langchain_ctxwin.chain import Overhead
from langchain_ctxwin.sessions import ServedSession
from langchain_ctxwin.shapes import Keys
from langchain_ctxwin.usage import report_calls
from langchain_ctxwin.watch import Watcher
from shared_core.engine.overflow import Recovery
from shared_core.messages import ORIGIN, SYSTEM_ROLES, Message


class Turn:
    """`prepare` stores no message, so it can be repeated. Only `finish` does."""

    def __init__(
        self,
        session: ServedSession,
        keys: Keys,
        overhead: Overhead,
        input: Any,
        arguments: Mapping[str, Any],
        model: str | None,
    ) -> None:
        self._session, self._keys, self._overhead, self._input = session, keys, overhead, input
        self._tools = overhead.schemas(arguments)
        self._question = keys.question(input)
        self._sent: list[BaseMessage] = []
        self._model, self._recovery = model, Recovery()
        self._watcher = Watcher(keep_calls=session.window.counter.margin > 0)
        self.answered = False

    def prepare(self) -> Any:
        """The chain's input, with the window in it."""
        window, copies = self._session
        key = self._keys.question_key(self._input)
        template = self._overhead.template_tokens(window.counter, self._input, key, self._question)
        with unobserved():
            reserved = template + self._recovery.reserved
            prompt = self._prompt = window.build(self._question, tools=self._tools, reserved_tokens=reserved)
        self._sent = copies.of(prompt.messages)
        split = next((n for n, m in enumerate(prompt.messages) if _is_pending(m)), len(self._sent))
        return self._keys.chain_input(self._input, list(self._sent), split, as_text=self._overhead.wants_text)

    @contextmanager
    def attempt(self, config: RunnableConfig) -> Iterator[RunnableConfig]:
        """The config to run the chain with. An overflow that can be retried leaves `answered` False."""
        try:
            yield merge_configs(config, {"callbacks": [self._watcher]})
        except Exception as error:
            if not self._watcher.repeatable:
                raise
            self._recovery.after(error, self._prompt)
        else:
            self.answered = True

    def streamed(self) -> None:
        """The caller has had a chunk, which a second attempt could not take back."""
        self._watcher.repeatable = False

    def finish(self, output: Any) -> None:
        """Store the question and the answer, both or neither."""
        report_calls(self._session.window, self._watcher.calls, self._model)
        self._session.window.add_many([*self._question, *self._keys.answer(output, self._sent)])


def _is_pending(message: Message) -> bool:
    written = message.metadata.get(ORIGIN) not in (None, "shortened", "reshaped")
    return message.seq is None and not written and message.role not in SYSTEM_ROLES
