"""No async path holds a thread while the summarizer is awaited."""

from llama_index.core.llms import ChatMessage, MockLLM

from llamaindex_ctxwin import ContextWindowMemory, fitted
from tests.runtime.waiting import FILLER, free_while_waiting

CHAT = [ChatMessage(role=message.role, content=message.text) for message in FILLER]


def test_the_memory():
    async def start(gate):
        memory = ContextWindowMemory(token_limit=600, model="gpt-4o", summarizer=gate)
        await memory.aput_messages(CHAT)
        assert "The kitchen was quiet." in (await memory.aget("Hello."))[0].content

    free_while_waiting(start)


def test_a_fitted_llm():
    async def start(gate):
        llm = fitted(MockLLM(), model="gpt-4o", max_tokens=600, summarizer=gate)
        echo = await llm.achat([*CHAT, ChatMessage(role="user", content="Hello.")])
        assert "The kitchen was quiet." in echo.message.content

    free_while_waiting(start)
