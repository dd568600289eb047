"""LangChain's middlewares for agents, as memories under test.

Like the trimmers, they are given the judge's count, and stand-ins that hold a message's position.
"""

from collections.abc import Iterable
from typing import Any

from benchmarks import judge
from benchmarks.data import Message
from benchmarks.memories import Factory
from benchmarks.peers import KeepAll

SUMMARIZATION = "LangChain `SummarizationMiddleware`"
EDITING = "LangChain `ContextEditingMiddleware`"
TRIGGER, KEPT, SUMMARY = 0.85, 0.3, 0.1
"""Shares of the budget that the system prompt leaves."""


class _Middleware(KeepAll):
    """The system prompt stays outside the thread, as in `create_agent`."""

    def __init__(self, budget: int) -> None:
        super().__init__(budget)
        self._system: list[Message] = []
        self._sizes: list[int] = []
        self._thread: list[Any] = []

    def add(self, message: Message) -> None:
        if message["role"] == "system":
            self._system.append(message)
        else:
            self._thread.append(self._stand_in(message))

    def live_through(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.add(message)

    def _share(self, share: float) -> int:
        return max(1, int(share * (self._budget - judge.tokens(self._system))))

    def _stand_in(self, message: Message) -> Any:
        from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

        position = str(len(self._history))
        self._history.append(message)
        self._sizes.append(judge.size(message))
        if message["role"] == "tool":
            return ToolMessage(position, id=position, tool_call_id=message["tool_call_id"])
        if message["role"] == "user":
            return HumanMessage(position, id=position)
        calls = [{"id": call["id"], "name": "tool", "args": {}} for call in message.get("tool_calls") or ()]
        return AIMessage(position, id=position, tool_calls=calls)

    def _count(self, stand_ins: Iterable[Any]) -> int:
        return sum(self._sizes[int(message.id)] for message in stand_ins)

    def _real(self, stand_in: Any) -> Message:
        message = self._history[int(stand_in.id)]
        return message if stand_in.content == stand_in.id else {**message, "content": stand_in.content}


class Summarization(_Middleware):
    """No model writes its summary. In its place stands the newest request if that left, and filler."""

    def prompt(self, *pending: Message) -> list[Message]:
        from langchain.agents.middleware import SummarizationMiddleware
        from langchain_core.language_models import FakeListChatModel

        middleware: Any = SummarizationMiddleware(
            FakeListChatModel(responses=["A summary."]),
            trigger=("tokens", self._share(TRIGGER)),
            keep=("tokens", self._share(KEPT)),
            token_counter=self._count,
            trim_tokens_to_summarize=None,
        )
        if update := middleware.before_model({"messages": self._thread}, None):
            _removal, _summary, *rest = update["messages"]
            self._thread = [self._stand_in(self._summary(rest)), *rest]
        return [*self._system, *map(self._real, self._thread), *pending]

    def _summary(self, rest: list[Any]) -> Message:
        asked = [m for m in self._history if m["role"] == "user" and "summary" not in m][-1:]
        request = "" if any(message.type == "human" for message in rest) else judge.text(asked)
        filler = " etc" * (self._share(SUMMARY) - judge.text_tokens(request))
        # The number makes each summary differ from the last, as a model's would, for the cache.
        return {"role": "user", "content": f"{len(self._history)}: {request}{filler}", "summary": True}


class ContextEditing(_Middleware):
    """Applies the middleware's default edit, without the deep copy of the thread that it makes first."""

    def prompt(self, *pending: Message) -> list[Message]:
        from langchain.agents.middleware import ClearToolUsesEdit

        edited = list(self._thread)
        ClearToolUsesEdit(trigger=self._share(TRIGGER)).apply(edited, count_tokens=self._count)
        return [*self._system, *map(self._real, edited), *pending]


MIDDLEWARES: dict[str, Factory] = {SUMMARIZATION: Summarization, EDITING: ContextEditing}
