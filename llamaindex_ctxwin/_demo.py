"""The LlamaIndex chat of `ctxwin demo`: a real chat engine around a scripted model."""

from collections.abc import Sequence
from typing import Any

from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    CompletionResponseGen,
    CustomLLM,
    LLMMetadata,
)

from llamaindex_ctxwin import ContextWindowMemory
from shared_core.analysis.replay.sample import Script
from shared_core.messages import Message


class ScriptedLLM(CustomLLM):
    """Gives its replies in order, and keeps the prompts that it got."""

    replies: Sequence[str]
    received: list[list[Message]]

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(model_name="scripted", is_chat_model=True)

    def chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        reply = self.replies[len(self.received)]
        self.received.append([Message(message.role.value, message.content or "") for message in messages])
        return ChatResponse(message=ChatMessage(role="assistant", content=reply))

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        return CompletionResponse(text=self.chat([ChatMessage(content=prompt)]).message.content or "")

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponseGen:
        text = self.complete(prompt).text
        yield CompletionResponse(text=text, delta=text)


def converse(script: Script, *, max_tokens: int, **options: Any) -> list[list[Message]]:
    """Each prompt that the model got."""
    llm = ScriptedLLM(replies=script.replies, received=[])
    memory = ContextWindowMemory.from_defaults(token_limit=max_tokens, **options)
    engine = SimpleChatEngine.from_defaults(llm=llm, memory=memory, system_prompt=script.system)
    for question in script.questions:
        engine.chat(question)
    return llm.received
