import re

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.tools import FunctionTool
from llama_index.core.tools.calling import call_tool

from llamaindex_ctxwin import ContextWindowMemory, InvalidOptionError, fitted, history_tools
from tests.llamaindex_adapter.talk import FACT, MODEL, assistant, calling, long_chat, result, user
from tests.mock_openai import tool_call

LOG = "".join(f"row {n} holds crate {n * 7}\n" for n in range(900))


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


def assert_is_a_later_page(answer):
    page = answer.split("\n", 3)[3].removesuffix("\n</history>")
    assert LOG.index(page) > 0
    assert page.count("\n") > 10


def test_the_model_reads_page_two_of_a_cut_result(llm, server):
    server.reply = reader
    memory = ContextWindowMemory(chat_history=[user("List the crates.")], token_limit=1500, model=MODEL)
    crates = FunctionTool.from_defaults(lambda: LOG, name="crates", description="List the crates.")
    tools = {tool.metadata.name: tool for tool in [crates, *history_tools(memory)]}
    for _ in range(3):
        reply = llm.chat_with_tools(list(tools.values()), chat_history=memory.get())
        memory.put(reply.message)
        for call in llm.get_tool_calls_from_response(reply, error_on_no_tool_call=False):
            memory.put(result(call.tool_id, call_tool(tools[call.tool_name], call.tool_kwargs).content))
    assert reply.message.content == "Read."
    assert "stored whole as message 3]" in server.requests[1]["messages"][-1]["content"]
    assert_is_a_later_page(server.sent[-1]["content"])


@pytest.mark.filterwarnings("ignore::pydantic.warnings.PydanticDeprecationWarning")
async def test_an_agent_finds_an_evicted_result_and_reads_on(llm, server):
    server.reply = reader
    history = [user("List the crates."), calling("a"), result("a", LOG), assistant("Listed.")]
    memory = ContextWindowMemory(chat_history=history, token_limit=1500, model=MODEL)
    agent = FunctionAgent(tools=history_tools(memory), llm=llm)
    assert str(await agent.run("What comes next?", memory=memory)) == "Read."
    assert_is_a_later_page(server.sent[-1]["content"])
    functions = [tool["function"] for tool in server.requests[0]["tools"]]
    assert {f["name"]: list(f["parameters"]["properties"]) for f in functions} == {
        "search_history": ["query"],
        "read_message": ["message", "page"],
    }


def test_a_model_searches_in_a_blocking_call(llm, server):
    server.reply = tool_call("search_history", {"query": "locker"})
    memory = ContextWindowMemory(chat_history=long_chat(), token_limit=800, model=MODEL)
    assert FACT in llm.predict_and_call(history_tools(memory.window), "My code?").response


def test_the_model_cannot_name_another_user():
    ada = ContextWindowMemory(chat_history=[user(FACT)], user_id="ada", model=MODEL)
    for source, is_seen in ((ada, True), (ada.window.for_session("default", "bob"), False)):
        search, read = history_tools(source)
        assert (FACT in search(query="locker", user_id="ada").content) is is_seen
        assert (FACT in read(message=1, user_id="ada").content) is is_seen


@pytest.mark.parametrize("arguments", [{}, {"message": "last"}, {"message": [1], "page": "two"}])
def test_bad_arguments_come_back_as_text(arguments):
    output = call_tool(history_tools(ContextWindowMemory(model=MODEL))[1], arguments)
    assert "no such message" in output.content
    assert not output.is_error


def test_a_wrong_source_is_refused():
    with pytest.raises(InvalidOptionError, match="not str"):
        history_tools("chat.db")


def test_a_result_that_fitted_cuts_names_no_message_of_the_memory(llm, server):
    system = ChatMessage(role="system", content="Be exact.")
    fitted(llm, max_tokens=800).chat([system, user("List the crates."), calling("a"), result("a", LOG)])
    assert re.search(r"\[cut from \d+ tokens]", server.sent[-1]["content"])
    assert "stored whole" not in str(server.sent)


def test_the_memorys_own_number_passes_through_fitted(llm, server):
    history = [user("List the crates."), calling("a"), result("a", LOG)]
    window = ContextWindowMemory(chat_history=history, token_limit=500, model=MODEL).get()
    fitted(llm, max_tokens=800).chat([ChatMessage(role="system", content="Be exact."), *window])
    assert re.findall(r"stored whole as message (\d+)", str(server.sent)) == ["3"]
