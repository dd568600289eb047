"""What the summary says of an agent's work, after many large reads have pushed that work out."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, TodoListMiddleware
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_openai_messages
from langchain_core.tools import StructuredTool, ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from langchain_ctxwin import ContextWindowMiddleware, CtxwinWarning, fit_messages, with_memory
from shared_core.providers.reader import from_anthropic
from tests.chats import assistant, calls, result, user, window, words
from tests.langchain_adapter.support import billed, session
from tests.mock_openai import refusal, tool_call

CONFIG = {"configurable": {"thread_id": "t"}, "recursion_limit": 500}
TASK = {"messages": [HumanMessage("Tidy up the staging system.")]}
READS = 12


@tool
def read_file(path: str) -> str:
    """Read a file."""
    return words(800, len(path))


@tool
def delete_db(name: str) -> str:
    """Delete a database."""
    return f"Dropped {name} and its 12 tables."


def agent(llm, server, steps, tools=(), outer=()):
    reads = [("read_file", {"path": f"src/part{n}.py"}) for n in range(READS)]
    replies = iter([tool_call(*step, id=f"call_{n}") for n, step in enumerate([*steps, *reads])])
    server.reply = lambda _: next(replies, "Done.")
    middleware = [*outer, ContextWindowMiddleware(max_tokens=6000)]
    return create_agent(llm, [read_file, *tools], middleware=middleware, checkpointer=InMemorySaver())


def after_reads(*first):
    messages = [*TASK["messages"], *first]
    for n in range(READS):
        call = {"name": "read_file", "args": {"path": f"src/part{n}.py"}, "id": f"r{n}"}
        messages += [AIMessage("", tool_calls=[call]), ToolMessage(words(800, n), tool_call_id=f"r{n}")]
    return messages


def calling(name, /, **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": "a"}])


def summary(messages):
    texts = (str(m["content"] if isinstance(m, dict) else m.content) for m in messages)
    return next(text for text in texts if text.startswith("<summary>"))


def line(messages, name):
    (found,) = [line for line in summary(messages).split("\n") if line.startswith(f"- {name}(")]
    return found


@pytest.mark.parametrize(
    ("decision", "outcome"),
    [
        ({"type": "approve"}, '-> "Dropped staging and its 12 tables."'),
        ({"type": "reject"}, "-> refused"),
        ({"type": "reject", "message": "QA needs it until Friday."}, 'refused: "QA needs it until Friday."'),
    ],
)
def test_an_approved_call_and_a_rejected_one_read_differently(llm, server, decision, outcome):
    review = HumanInTheLoopMiddleware({"delete_db": True})
    graph = agent(llm, server, [("delete_db", {"name": "staging"})], [delete_db], [review])
    graph.invoke(TASK, CONFIG)
    graph.invoke(Command(resume={"decisions": [decision]}), CONFIG)
    found = line(server.sent, "delete_db")
    assert "name=staging" in found
    assert outcome in found


def test_the_latest_todo_list_keeps_its_open_items(llm, server):
    items = ["Back up the orders table", "Rotate the logs", "Rebuild the index", "Tell the on-call team"]

    def todos(done):
        states = ["completed"] * done + ["pending"] * (len(items) - done)
        return "write_todos", {
            "todos": [{"content": c, "status": s} for c, s in zip(items, states, strict=True)]
        }

    agent(llm, server, [todos(0), todos(1)], outer=[TodoListMiddleware()]).invoke(TASK, CONFIG)
    text = summary(server.sent)
    assert all(text.count(f"[open] {item}") == 1 for item in items[1:])
    assert f"[open] {items[0]}" not in text


def test_a_tool_that_raises_reads_as_failed(llm, server):
    def deploy(name: str) -> str:
        """Deploy a service."""
        raise ToolException("The cluster is busy.")

    failing = StructuredTool.from_function(deploy, handle_tool_error=True)
    agent(llm, server, [("deploy", {"name": "api"})], [failing]).invoke(TASK, CONFIG)
    assert "-> failed" in line(server.sent, "deploy")


@pytest.fixture(params=["middleware", "fit_messages", "with_memory"])
def sent(request, llm, server):
    """Gives the request that each way in makes of a conversation."""

    def send(messages, tools=(), **options):
        options = {"max_tokens": 6000, "model": "gpt-4o", **options}
        if request.param == "middleware":
            graph = create_agent(llm, tools, middleware=[ContextWindowMiddleware(**options)])
            graph.invoke({"messages": messages})
        elif request.param == "fit_messages":
            llm.invoke(fit_messages(messages, tools=tools, **options))
        else:
            with_memory(llm.bind_tools(tools) if tools else llm, **options).invoke(messages, session())
        return server.sent

    send.way = request.param
    return send


ERROR_BLOCK = {"type": "tool_result", "tool_use_id": "a", "content": "The cluster is busy.", "is_error": True}


@pytest.mark.parametrize(
    "result",
    [
        ToolMessage("The cluster is busy.", tool_call_id="a", status="error"),
        ToolMessage([ERROR_BLOCK], tool_call_id="a"),
    ],
    ids=["status", "is_error"],
)
def test_a_result_that_is_flagged_as_an_error_reads_as_failed(sent, result):
    found = line(sent(after_reads(calling("deploy", name="api"), result)), "deploy")
    assert "-> failed" in found
    assert "The cluster is busy." in found


def test_an_error_result_in_anthropics_own_format_reads_as_failed():
    use = {"type": "tool_use", "id": "a", "name": "deploy", "input": {"name": "api"}}
    subject = window(1500)
    subject.add_many(from_anthropic([user("Deploy."), assistant([use]), user([ERROR_BLOCK])]))
    for n in range(READS):
        subject.add_many([calls(f"r{n}", path="a.txt"), result(f"r{n}", words(200, n))])
    assert "-> failed" in line(subject.build().messages, "deploy")


def test_a_tools_metadata_or_the_option_makes_its_call_a_change(sent, server):
    messages = after_reads(calling("check_out", path="a.txt"), ToolMessage("Locked.", tool_call_id="a"))

    def check_out(path: str) -> str:
        """Take a file for editing."""

    plain = StructuredTool.from_function(check_out)
    assert "Locked." not in summary(sent(messages, [plain]))
    assert "Locked." in line(sent(messages, [plain], tool_effects={"check_out": "change"}), "check_out")
    if sent.way != "with_memory":  # bind_tools keeps no metadata.
        marked = StructuredTool.from_function(check_out, metadata={"readOnlyHint": False, "title": None})
        messages[0] = HumanMessage("A new conversation, for which no summary is cached.")
        assert "Locked." in line(sent(messages, [marked]), "check_out")
        assert "readOnlyHint" not in str(server.requests)


def many_calls(as_blocks):
    calls = [{"name": "check", "args": {"n": n}, "id": f"c{n}"} for n in range(90)]
    blocks = [{"type": "tool_use", "name": "check", "input": c["args"], "id": c["id"]} for c in calls]
    results = [ToolMessage(f"item {n} ok", tool_call_id=f"c{n}") for n in range(90)]
    return [HumanMessage("Check all."), AIMessage(blocks if as_blocks else "", tool_calls=calls), *results]


def test_too_many_parallel_calls_are_sent_in_part(sent, server):
    with pytest.warns(CtxwinWarning, match="of 90 parallel"):
        messages = sent(many_calls(as_blocks=False), max_tokens=1000)
    assert billed(server.requests[-1]) <= 1000
    assert 25 < len(messages[1]["tool_calls"]) == len(messages) - 2


def test_calls_that_are_left_out_leave_no_block_behind_for_anthropic(server):
    with pytest.warns(CtxwinWarning, match="of 90 parallel"):
        fitted = fit_messages(many_calls(as_blocks=True), max_tokens=1000, model="gpt-4o")
    assert refusal(convert_to_openai_messages(fitted)) is None
    claude = ChatAnthropic(model="claude-sonnet-4-5", api_key="none", base_url=server.url)
    _, step, results = claude._get_request_payload(fitted)["messages"]
    made = [block["id"] for block in step["content"] if block["type"] == "tool_use"]
    assert made == [block["tool_use_id"] for block in results["content"]]
    assert "of the 90 calls" in str(step)
