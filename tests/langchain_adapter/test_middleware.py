import itertools
import re
import subprocess
import sys

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import dynamic_prompt, wrap_model_call
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel, Field

from langchain_ctxwin import BudgetError, ContextWindowMiddleware, CtxwinWarning, InvalidOptionError
from shared_core import count_tokens
from tests.chats import Recorder, words
from tests.langchain_adapter.support import REPLY, billed, calling, chatter
from tests.mock_openai import tool_call

TOO_LONG = (400, "This model's maximum context length is exceeded.")
THREAD = {"configurable": {"thread_id": "t"}}


@tool
def look(page: int) -> str:
    """Read a page of the ledger."""
    return f"Page {page}: {words(40, page)}"


class Plan(BaseModel):
    step: str = Field(description=words(300))


def agent(llm, tools=(), *, system_prompt=None, response_format=None, outer=(), **options):
    middleware = [*outer, ContextWindowMiddleware(**{"max_tokens": 1000, **options})]
    return create_agent(
        llm, tools, system_prompt=system_prompt, response_format=response_format, middleware=middleware
    )


def asked(turns=60):
    return {"messages": [*chatter(turns), HumanMessage("What next?")]}


@pytest.fixture(params=["sync", "async"])
def run(request):
    async def run(graph, given):
        return graph.invoke(given) if request.param == "sync" else await graph.ainvoke(given)

    return run


async def test_the_request_fits_with_its_system_message_and_tools_and_the_state_stays_whole(llm, server, run):
    state = await run(agent(llm, [look], system_prompt=words(400)), asked())
    assert 600 < billed(server.requests[0]) <= 1000
    assert server.sent[0] == {"role": "system", "content": words(400)}
    assert server.sent[-1]["content"].endswith("What next?")
    assert [m.content for m in state["messages"]] == [*(m.content for m in asked()["messages"]), REPLY]
    assert list(state) == ["messages"]


def test_a_short_thread_is_sent_as_it_would_be_with_no_middleware(llm, server):
    given = [*chatter(2), HumanMessage("Look."), calling("a", page=1), ToolMessage("ok", tool_call_id="a")]
    system = SystemMessage([{"type": "text", "text": "Be brief."}])
    create_agent(llm, [look], system_prompt=system).invoke({"messages": given})
    agent(llm, [look], system_prompt=system).invoke({"messages": given})
    assert server.requests[0] == server.requests[1]


def test_system_messages_from_the_agent_the_state_and_the_options_are_sent_as_one(llm, server):
    given = {"messages": [SystemMessage("Three."), *asked()["messages"]]}
    agent(llm, system_prompt="Two.", system="One.").invoke(given)
    assert [m["content"] for m in server.sent if m["role"] == "system"] == ["One.\n\nTwo.\n\nThree."]


@pytest.mark.parametrize("strategy", [ProviderStrategy, ToolStrategy, lambda schema: schema])
def test_the_response_format_is_counted(llm, server, strategy):
    server.reply = lambda body: tool_call("Plan", {"step": "dig"}) if body.get("tools") else '{"step": "dig"}'
    state = agent(llm, response_format=strategy(Plan), policy="buffer").invoke(asked(20))
    sent = server.requests[0]
    size = count_tokens(
        sent["messages"], "gpt-4o", sent.get("tools", ()), response_format=sent.get("response_format")
    )
    assert 500 < size <= 1000
    assert state["structured_response"] == Plan(step="dig")


@pytest.mark.parametrize(("share", "most"), [(None, 1000), (0.25, 500)])
def test_the_window_is_that_of_the_model_in_the_request(llm, server, connect, share, most):
    small = connect(server, model="house-model", profile={"max_input_tokens": 2000})
    switch = wrap_model_call(lambda request, handler: handler(request.override(model=small)))
    agent(llm, max_tokens=share).invoke(asked())
    agent(llm, outer=[switch], max_tokens=share).invoke(asked())
    assert len(server.requests[0]["messages"]) == 121
    assert billed(server.requests[1]) <= most


def test_a_changing_system_prompt_and_no_checkpointer_cost_no_second_summary(llm, server):
    minutes, summarizer = itertools.count(), Recorder()
    clock = dynamic_prompt(lambda request: f"It is minute {next(minutes)}.")
    graph = agent(llm, outer=[clock], summarizer=summarizer)
    graph.invoke(asked())
    made = len(summarizer.prompts)
    graph.invoke({"messages": [*asked()["messages"], *chatter(1), HumanMessage("And then?")]})
    assert len(summarizer.prompts) == made > 0
    assert server.sent[0]["content"] == "It is minute 1."


def test_a_message_that_is_edited_in_place_is_counted_again(llm, server):
    graph, question = agent(llm), HumanMessage([{"type": "text", "text": "Hello."}])
    graph.invoke({"messages": [*chatter(1), question]})
    question.content[0]["text"] = words(3000)
    with pytest.warns(CtxwinWarning):
        graph.invoke({"messages": [*chatter(1), question]})
    assert billed(server.requests[1]) <= 1000


def test_a_cut_tool_call_fits_as_langchain_spells_it(llm, server):
    call = calling("a", rows=[{"row": n, "crop": "beans"} for n in range(300)])
    agent(llm).invoke({"messages": ["Plant them.", call, ToolMessage("ok", tool_call_id="a")]})
    assert "beans" in server.sent[-2]["tool_calls"][0]["function"]["arguments"]
    assert billed(server.requests[0]) <= 1000


async def test_an_overflow_is_retried_with_a_smaller_request(llm, server, run):
    server.reply = lambda body: TOO_LONG if billed(body) > 700 else REPLY
    with pytest.warns(CtxwinWarning, match="too long"):
        state = await run(agent(llm), asked(18))
    assert billed(server.requests[0]) > 700 >= billed(server.requests[-1])
    assert (len(state["messages"]), state["messages"][-1].content) == (38, REPLY)


def test_an_overflow_that_never_ends_is_a_budget_error(llm, server):
    server.reply = TOO_LONG
    with pytest.warns(CtxwinWarning), pytest.raises(BudgetError):
        agent(llm).invoke(asked())
    assert 1 < len(server.requests) <= 4


def test_usage_corrects_an_estimate(server, connect):
    graph = agent(connect(server, model="claude-sonnet-4-5"), policy="buffer")
    talk = [HumanMessage("internationalization " * 20 + str(n)) for n in range(60)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tests.mock_openai._usage", lambda body, _: _usage(2 * billed(body)))
        for end in range(4, 60, 4):
            graph.invoke({"messages": talk[:end]})
    assert max(2 * billed(request) for request in server.requests[-8:]) <= 1000


def _usage(tokens):
    return {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}


def test_a_loop_of_300_steps_stays_in_budget_with_its_task_in_view(llm, server):
    task = "Audit every page of the ledger, then report to Ysolde."
    server.reply = lambda _: (
        tool_call("look", {"page": n}, f"c{n}") if (n := len(server.requests)) <= 300 else REPLY
    )
    graph = agent(llm, [look], system_prompt="Be thorough.", max_tokens=800)
    state = graph.invoke({"messages": [task]}, {"recursion_limit": 1000})
    assert (len(server.requests), len(state["messages"])) == (301, 602)
    for step, request in enumerate(server.requests):
        assert billed(request) <= 800
        assert any(m["role"] == "user" and task in m["content"] for m in request["messages"])
        assert not step or request["messages"][-1]["content"] == look.func(step)


async def test_the_model_can_read_a_cut_result_by_the_number_in_its_marker(llm, server, run):
    @tool
    def dump() -> str:
        """Everything."""
        return f"{words(1500)} The locker code is 7731. {words(1500, 1)}"

    def reply(body):
        last, step = body["messages"][-1]["content"], len(server.requests)
        if step == 2:
            reply.number = re.search(r"stored whole as message (\d+)", last)[1]
            return tool_call("search_history", {"query": "locker", "runtime": "mine"}, "b")
        if step == 3:
            page = int(re.search(r"page (\d+)", last)[1])
            return tool_call("read_message", {"message": reply.number, "page": page}, "c")
        return tool_call("dump") if step == 1 else REPLY

    server.reply = reply
    state = await run(agent(llm, [dump], system_prompt="Be brief.", history_tools=True), asked(3))
    assert "7731" not in str(server.requests[1])
    assert state["messages"][-2].name == "read_message"
    assert "7731" in state["messages"][-2].content
    assert "runtime" not in str(server.requests[0]["tools"])


@pytest.mark.parametrize(
    "mode", ["values", "updates", "messages", "custom", "debug", "tasks", "checkpoints", "events"]
)
async def test_no_stream_shows_the_summarizer(llm, server, summary_server, connect, mode):
    middleware = ContextWindowMiddleware(
        max_tokens=1000, summarizer=connect(summary_server, model="gpt-4o-mini")
    )
    graph = create_agent(llm, middleware=[middleware], checkpointer=InMemorySaver())
    if mode == "events":
        # The agent's own model is given the summary, and its events repeat their input.
        events = [event async for event in graph.astream_events(asked(), THREAD)]
        starts = sum(event["event"] == "on_chat_model_start" for event in events)
        # On Python 3.10 an agent may report no model's events at all, with or without middleware.
        assert starts == 1 or (starts == 0 and sys.version_info < (3, 11))
        chunks = [{**event, "data": {**event["data"], "input": None}} for event in events]
    else:
        chunks = [chunk async for chunk in graph.astream(asked(), THREAD, stream_mode=mode)]
        chunks += graph.stream(asked(61), {"configurable": {"thread_id": "u"}}, stream_mode=mode)
    assert "SECRET" in str(server.sent)
    assert not re.search("SECRET|gpt-4o-mini|ctxwin_summary", str(chunks))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_token": 5}, "Did you mean max_tokens"),
        ({"max_tokens": -1}, "max_tokens"),
        ({"long_term": True}, "store="),
        ({"history_tools": "yes"}, "True or False"),
        ({"user_id": ""}, "user_id"),
    ],
)
def test_a_bad_option_is_refused_at_once(options, cause):
    with pytest.raises(InvalidOptionError, match=cause):
        ContextWindowMiddleware(**options)


def test_without_langchain_the_adapter_imports_and_the_middleware_names_the_package():
    code = (
        "import sys; sys.modules['langchain'] = sys.modules['langgraph'] = None\n"
        "from langchain_ctxwin import *; print(fit_messages.__name__)\n"
        "from langchain_ctxwin import ContextWindowMiddleware"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "fit_messages\n"
    assert "pip install -U langchain" in result.stderr.splitlines()[-1]
