from dataclasses import dataclass

import pytest
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.prebuilt import chat_agent_executor, create_react_agent

from langchain_ctxwin import InvalidMessageError, fit_messages
from tests.langchain_adapter.support import REPLY, billed, chatter
from tests.mock_openai import tool_call
from tests.versions import needs

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@tool
def hours() -> str:
    """When the gym opens."""
    return "At six. " * 500


@needs("langgraph>=0.4")
@pytest.mark.parametrize("awaited", [False, True])
@pytest.mark.parametrize("schema", ["AgentState", "AgentStatePydantic"])
async def test_each_request_of_an_agent_fits_and_its_state_stays_whole(llm, server, schema, awaited):
    server.reply = lambda body: REPLY if body["messages"][-1]["role"] == "tool" else tool_call("hours")
    hook = fit_messages(max_tokens=700, model=llm, tools=[hours])
    state_schema = getattr(chat_agent_executor, schema)
    agent = create_react_agent(llm, [hours], pre_model_hook=hook, state_schema=state_schema)
    given = {"messages": [*chatter(60), HumanMessage("When does the gym open?")]}
    state = await agent.ainvoke(given) if awaited else agent.invoke(given)
    assert [billed(request) <= 700 for request in server.requests] == [True, True]
    assert [message.content for message in state["messages"][122:]] == ["At six. " * 500, REPLY]


def test_a_hook_of_ones_own_can_pass_its_state_on():
    @dataclass
    class State:
        messages: list

    for state in ({"messages": chatter(1), "steps": 3}, State(chatter(1))):
        assert fit_messages(state, max_tokens=700) == {"llm_input_messages": chatter(1)}


def test_a_state_with_no_messages_is_refused():
    with pytest.raises(InvalidMessageError, match=r"key 'messages', not \['chat'\]"):
        fit_messages(max_tokens=700).invoke({"chat": []})
