"""Merges the window's system message into a template's own, because several providers refuse a second."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import BaseMessage, SystemMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable, RunnableSequence


class _Joining(ChatPromptTemplate):
    def format_messages(self, **kwargs: Any) -> list[BaseMessage]:
        return _joined(super().format_messages(**kwargs), kwargs)

    async def aformat_messages(self, **kwargs: Any) -> list[BaseMessage]:
        return _joined(await super().aformat_messages(**kwargs), kwargs)


def with_one_system(chain: Runnable[Any, Any]) -> Runnable[Any, Any]:
    """`chain`, with each of its top-level chat templates changed to merge the two system messages."""
    if type(chain) is not RunnableSequence or not any(type(s) is ChatPromptTemplate for s in chain.steps):
        return chain
    steps = [
        _Joining.model_construct(**{**vars(step), "name": step.get_name()})
        if type(step) is ChatPromptTemplate
        else step
        for step in chain.steps
    ]
    return RunnableSequence(*steps, name=chain.name)


def _joined(messages: list[BaseMessage], values: Mapping[str, Any]) -> list[BaseMessage]:
    given = [v[0] for v in values.values() if isinstance(v, list) and v and isinstance(v[0], SystemMessage)]
    place = next((n for n, message in enumerate(messages) if n and message in given), None) if given else None
    if place is None or not isinstance(messages[0], SystemMessage):
        return messages
    first, second = messages[0].content, messages[place].content
    content: Any
    if isinstance(first, str) and isinstance(second, str):
        content = first if first == second else f"{first}\n\n{second}"
    else:
        content = [
            p for c in (first, second) for p in ([{"type": "text", "text": c}] if isinstance(c, str) else c)
        ]
    return [messages[0].model_copy(update={"content": content}), *messages[1:place], *messages[place + 1 :]]
