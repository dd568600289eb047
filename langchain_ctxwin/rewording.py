"""Keeps recalled text out of the steps of a chain that only reword the question for a retriever."""

from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.prompts import BasePromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda, RunnableSequence
from langchain_core.runnables.base import RunnableBindingBase

from langchain_ctxwin.chain import Step, all_same, parts_of, with_parts
from shared_core.hosts.rewording import text_without_recalled, without_recalled

_RETRIEVAL = ("chat_retriever_chain", "retrieve_documents")
"""The names that LangChain's own chains give their retrieval step, whose retriever may be any function."""


def with_plain_rewording(step: Step, retrieves: bool = False, answers: bool = False) -> Step:
    """`step`, with recalled text removed from the input of each template that rewords the question.

    Such a template is followed by a retriever and then by another template. `retrieves` says that both come
    after `step`, and `answers` that a template does.
    """
    if isinstance(step, RunnableBindingBase) and step.config.get("run_name") in _RETRIEVAL:
        return _FILTER | step
    if isinstance(step, BasePromptTemplate):
        return _FILTER | step if retrieves else step
    if isinstance(step, RunnableSequence):
        steps: list[Step] = []
        for inner in reversed(step.steps):
            steps.insert(0, with_plain_rewording(inner, retrieves, answers))
            for part in reversed(list(parts_of(inner))):
                retrieves |= answers and isinstance(part, BaseRetriever)
                answers |= isinstance(part, BasePromptTemplate)
        return step if all_same(steps, step.steps) else RunnableSequence(*steps, name=step.name)
    return with_parts(step, lambda inner: with_plain_rewording(inner, retrieves, answers))


def plain(value: Any) -> Any:
    """`value` without recalled text."""
    if isinstance(value, str):
        return text_without_recalled(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, BaseMessage):
        return _edited(value) or value
    if isinstance(value, list) and all(isinstance(item, BaseMessage) for item in value):
        return without_recalled(value, _text, _edited)
    return value


async def _aplain(value: Any) -> Any:
    return plain(value)


def _text(message: BaseMessage) -> str:
    parts = [message.content] if isinstance(message.content, str) else message.content
    return "".join(part if isinstance(part, str) else str(part.get("text", "")) for part in parts)


def _edited(message: BaseMessage) -> BaseMessage | None:
    content = message.content
    if isinstance(content, str):
        content = plain(content)
    else:
        content = [p for p in map(plain, content) if p and not (isinstance(p, dict) and p.get("text") == "")]
    return message.model_copy(update={"content": content}) if content else None


_FILTER: Step = RunnableLambda(plain, _aplain, name="without_recalled")
