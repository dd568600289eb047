"""The middleware beside others that swap the model or edit the request."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ClearToolUsesEdit,
    ContextEditingMiddleware,
    ModelFallbackMiddleware,
    wrap_model_call,
)
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from langchain_ctxwin import ContextWindowMiddleware, CtxwinWarning
from tests.langchain_adapter.support import REPLY, billed, chatter
from tests.mock_openai import tool_call

THREAD = {"configurable": {"thread_id": "t"}}


@tool
def read() -> str:
    """Read the next rows."""
    return "row " * 100


@pytest.fixture
def small(server, connect):
    return connect(server, model="small", profile={"max_input_tokens": 2000})


@pytest.mark.parametrize("last", [True, False])
@pytest.mark.parametrize("options", [{}, {"max_tokens": 4000}, {"model": "gpt-4o"}])
@pytest.mark.parametrize("wait", [True, False])
async def test_a_fallback_gets_a_prompt_for_its_own_window(llm, small, server, last, options, wait):
    server.reply = lambda body: REPLY if body["model"] == "small" else 500
    both = [ModelFallbackMiddleware(small), ContextWindowMiddleware(**options)]
    agent = create_agent(llm, [read], system_prompt="Be brief.", middleware=both if last else both[::-1])
    given = {"messages": [*chatter(60), HumanMessage("What next?")]}
    state = await agent.ainvoke(given) if wait else agent.invoke(given)
    first, second = server.requests
    assert billed(second) <= 1000 < 2000 < billed(first)
    assert [server.sent[0]["content"], server.sent[-1]["content"]] == ["Be brief.", "What next?"]
    assert len(state["messages"]) == 122


def test_a_fallback_of_the_same_size_gets_the_same_prompt(llm, server, connect):
    server.reply = lambda body: 500 if body["model"] == "gpt-4o" else REPLY
    fallback = ModelFallbackMiddleware(connect(server, model="gpt-4o-mini"))
    agent = create_agent(
        llm, middleware=[ContextWindowMiddleware(max_tokens=1000, policy="buffer"), fallback]
    )
    agent.invoke({"messages": [*chatter(22), HumanMessage("What next?")]})
    assert server.requests[0]["messages"] == server.requests[1]["messages"]


def test_a_fallback_that_still_refuses_gets_less(llm, small, server):
    def reply(body):
        too_long = (400, "This model's maximum context length is exceeded.")
        return 500 if body["model"] != "small" else too_long if len(server.requests) == 2 else REPLY

    server.reply = reply
    agent = create_agent(llm, middleware=[ContextWindowMiddleware(), ModelFallbackMiddleware(small)])
    with pytest.warns(CtxwinWarning, match="trying again"):
        agent.invoke({"messages": [*chatter(60), HumanMessage("What next?")]})
    assert billed(server.requests[3]) < billed(server.requests[1])


@pytest.mark.parametrize("last", [True, False])
def test_a_large_model_is_not_left_with_a_small_ones_summary(llm, small, server, last):
    @wrap_model_call
    def router(request, handler):
        return handler(request.override(model=small) if request.messages[-1].text == "Easy." else request)

    both = [router, ContextWindowMiddleware()]
    agent = create_agent(llm, middleware=both if last else both[::-1], checkpointer=InMemorySaver())
    agent.invoke({"messages": [*chatter(60), HumanMessage("Easy.")]}, THREAD)
    assert billed(server.requests[-1]) <= 1000
    agent.invoke({"messages": ["Hard."]}, THREAD)
    assert len(server.sent) == 123


def test_clearing_old_results_does_not_restart_the_summary(llm, server):
    def summaries(*others):
        calls, steps = [], iter(range(30))
        server.reply = lambda _: next((tool_call("read", id=f"c{n}") for n in steps), REPLY)
        memory = ContextWindowMiddleware(
            max_tokens=1000, summarizer=lambda text: calls.append(text) or "Read."
        )
        create_agent(llm, [read], middleware=[*others, memory]).invoke({"messages": ["Read it all."]})
        return len(calls)

    alone = summaries()
    assert 0 < summaries(ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=500, keep=10)])) <= alone
    assert max(map(billed, server.requests)) <= 1000


def test_the_summarizer_sees_edits_and_an_edit_of_the_state_still_counts(llm):
    @wrap_model_call
    def redact(request, handler):
        first = request.messages[0].model_copy(update={"content": "[hidden]"})
        return handler(request.override(messages=[first, *request.messages[1:]]))

    calls = []
    memory = ContextWindowMiddleware(max_tokens=1000, summarizer=lambda text: calls.append(text) or "Beans.")
    agent = create_agent(llm, middleware=[redact, memory], checkpointer=InMemorySaver())
    agent.invoke({"messages": [HumanMessage("Code 7731.", id="m"), *chatter(30)[1:], "Next?"]}, THREAD)
    agent.invoke({"messages": ["And then?"]}, THREAD)
    assert sum("[hidden]" in text for text in calls) == 1
    agent.invoke({"messages": [HumanMessage("No code.", id="m"), "Now?"]}, THREAD)
    assert sum("[hidden]" in text for text in calls) == 2
    assert "7731" not in "".join(calls)


def test_a_budget_above_the_listed_window_holds_for_the_agents_own_model(small, server):
    agent = create_agent(small, middleware=[ContextWindowMiddleware(max_tokens=8000)])
    agent.invoke({"messages": [*chatter(60), HumanMessage("What next?")]})
    assert len(server.sent) == 121
