"""No async path holds a thread while the summarizer is awaited."""

import asyncio

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import HumanMessage

from langchain_ctxwin import ContextWindowHistory, fit_messages, with_memory
from tests.langchain_adapter.support import session
from tests.runtime.waiting import FILLER, Gate, free_while_waiting

OPTIONS = {"model": "gpt-4o", "max_tokens": 600}
CHAT = [*((message.role, message.text) for message in FILLER), ("user", "Hello.")]


@pytest.mark.parametrize("streamed", [False, True])
def test_with_memory(streamed):
    async def start(gate):
        chain = with_memory(FakeListChatModel(responses=["Hi."]), summarizer=gate, **OPTIONS)
        chain.window("s").add_many(FILLER)
        if streamed:
            assert [chunk async for chunk in chain.astream("Hello.", session("s"))]
        else:
            await chain.ainvoke("Hello.", session("s"))
        assert [m.text for m in chain.window("s").history()[len(FILLER) :]] == ["Hello.", "Hi."]

    free_while_waiting(start)


def test_fit_messages():
    free_while_waiting(lambda gate: fit_messages(summarizer=gate, **OPTIONS).ainvoke(CHAT))


def test_the_middleware():
    pytest.importorskip("langchain.agents.middleware")
    from langchain.agents import create_agent

    from langchain_ctxwin import ContextWindowMiddleware

    async def start(gate):
        middleware = ContextWindowMiddleware(summarizer=gate, **OPTIONS)
        agent = create_agent(FakeListChatModel(responses=["Hi."]), middleware=[middleware])
        assert (await agent.ainvoke({"messages": CHAT}))["messages"][-1].content == "Hi."

    free_while_waiting(start)


def test_a_history_shows_what_was_added_while_it_waited():
    async def main():
        gate = Gate()
        history = ContextWindowHistory(summarizer=gate, **OPTIONS)
        history.window.add_many(FILLER)
        reading = asyncio.create_task(history.aget_messages())
        await gate.reached(1)
        await asyncio.wait_for(history.aadd_messages([HumanMessage("Hello.")]), 60)
        gate.open()
        await reading
        assert (await history.aget_messages())[-1].content == "Hello."

    asyncio.run(main())
