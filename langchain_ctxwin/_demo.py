"""The LangChain chat of `ctxwin demo`: a real chain around a scripted model."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder

from langchain_ctxwin import with_memory
from shared_core.analysis.replay.sample import Script
from shared_core.messages import Message, as_messages


class ScriptedChatModel(BaseChatModel):
    """Gives its replies in order, and keeps the prompts that it got."""

    replies: Sequence[AIMessage]
    received: list[list[Message]]

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **kwargs: Any) -> "ScriptedChatModel":
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        reply = self.replies[len(self.received)]
        self.received.append(as_messages(convert_to_openai_messages(messages)))
        return ChatResult(generations=[ChatGeneration(message=reply)])


def converse(script: Script, **options: Any) -> list[list[Message]]:
    """Each prompt that the model got."""
    llm = ScriptedChatModel(replies=[*map(AIMessage, script.replies)], received=[])
    prompt = ChatPromptTemplate.from_messages(
        [SystemMessage(script.system), MessagesPlaceholder("history"), ("human", "{input}")]
    )
    chat = with_memory(prompt | llm, input_messages_key="input", history_messages_key="history", **options)
    for question in script.questions:
        chat.invoke({"input": question}, {"configurable": {"session_id": "demo"}})
    return llm.received
