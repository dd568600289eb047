import re

import pytest
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from langchain_ctxwin import ContextWindowHistory, InvalidOptionError, history_tools, with_memory
from tests.chats import user, window
from tests.langchain_adapter.support import billed, session
from tests.mock_openai import tool_call

LOG = "".join(f"row {n} holds crate {n * 7}\n" for n in range(900))
FACT = "My locker code is quokka-7731."


def reader(body):
    """A model that lists the crates, finds the stored list, and reads its page 2."""
    last, id = body["messages"][-1]["content"], f"call_{len(body['messages'])}"
    if "page 2 of" in last:
        return "Read."
    if number := re.search(r"stored whole as message (\d+)|\[message (\d+), tool", last):
        return tool_call("read_message", {"message": int(number[1] or number[2]), "page": 2}, id)
    if last.startswith("List"):
        return tool_call("crates", {}, id)
    return tool_call("search_history", {"query": "row 0"}, id)


@tool
def crates() -> str:
    """List the crates."""
    return LOG


@pytest.mark.parametrize("is_async", [False, True])
async def test_the_model_reads_page_two_of_a_cut_result(is_async, llm, server):
    async def run(runnable, input):
        config = session(user_id="ada")
        return await runnable.ainvoke(input, config) if is_async else runnable.invoke(input, config)

    server.reply = reader
    tools = {each.name: each for each in [crates, *history_tools(lambda: chat)]}
    chat = with_memory(llm.bind_tools(list(tools.values())), max_tokens=1500)
    reply = await run(chat, "List the crates.")
    while reply.tool_calls and len(server.requests) < 5:
        reply = await run(chat, [await run(tools[call["name"]], call) for call in reply.tool_calls])
    page = server.sent[-1]["content"].split("\n", 3)[3].removesuffix("\n</history>")
    assert reply.content == "Read."
    assert "[cut from" in server.requests[1]["messages"][-1]["content"]
    assert LOG.index(page) > 0
    assert page.count("\n") > 10
    assert max(map(billed, server.requests)) <= 1500


def test_the_session_and_user_come_from_the_config_and_never_from_the_model():
    chat = with_memory(lambda _: "Noted.")
    chat.invoke(FACT, session(user_id="ada"))
    search, read = history_tools(chat)
    claims = {"session_id": "s", "user_id": "ada", "config": session(user_id="ada")}
    for each, arguments in ((search, {"query": "locker"}), (read, {"message": 1})):
        assert FACT in each.invoke(arguments, session(user_id="ada"))
        for config in (session(user_id="bob"), session(), session("t", user_id="ada")):
            assert FACT not in each.invoke({**arguments, **claims}, config)
        with pytest.raises(InvalidOptionError, match="session_id is missing"):
            each.invoke({**arguments, **claims})


def test_a_tool_that_runs_inside_the_chain_inherits_its_session():
    search, _ = history_tools(lambda: chat)
    chat = with_memory(lambda _: search.invoke({"query": "locker"}))
    chat.window("s").add(user(FACT))
    assert FACT in chat.invoke("Look it up.", session())


def test_the_schemas_name_no_session_or_user():
    functions = [convert_to_openai_tool(each)["function"] for each in history_tools(window())]
    assert {f["name"]: list(f["parameters"]["properties"]) for f in functions} == {
        "search_history": ["query"],
        "read_message": ["message", "page"],
    }


def test_a_history_is_searched_without_moving_its_view():
    history = ContextWindowHistory(model="gpt-4o")
    core = history.window
    assert history.messages == []
    core.add(user(FACT))
    assert FACT in history_tools(history)[0].invoke({"query": "locker"})
    assert history.messages == []


@pytest.mark.parametrize("arguments", [{}, {"message": "last"}, {"message": [1], "page": "two"}])
def test_bad_arguments_come_back_as_text(arguments):
    assert "no such message" in history_tools(window())[1].invoke(arguments)


def test_a_wrong_source_is_refused_at_once(llm):
    with pytest.raises(InvalidOptionError, match="not ChatOpenAI"):
        history_tools(llm)
