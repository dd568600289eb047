"""What reaches the model fits and is valid, whatever the conversation holds."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnablePassthrough

from langchain_ctxwin import BudgetError, ContextWindowHistory, CtxwinWarning, fit_messages, with_memory
from tests.langchain_adapter.support import KEYS, billed, calling, chatter, fill, pairs, session, template
from tests.versions import STANDARD_BLOCKS, needs

LONG = "lorem ipsum dolor " * 400


def tools(count):
    parameters = {"type": "object", "properties": {"city": {"type": "string", "description": "Which city."}}}
    return [
        {"name": f"tool_{n}", "description": "Looks. " * 90, "parameters": parameters} for n in range(count)
    ]


@pytest.mark.parametrize("policy", ["buffer", "hybrid"])
def test_the_template_and_bound_tools_are_counted(llm, server, policy):
    runnable = (template("Be kind. " * 330 + "{extra}") | llm.bind_tools(tools(20))).with_retry()
    chain = with_memory(runnable, **KEYS, max_tokens=8000, policy=policy)
    fill(chain.window("s"), 100)
    chain.invoke({"input": "And row 7?", "extra": "Be exact. " * 200}, session())
    assert 5500 < billed(server.requests[0]) <= 8000


def test_a_template_behind_other_steps_is_counted(llm, server):
    runnable = RunnablePassthrough.assign(day=lambda _: "") | template("Be kind. " * 200 + "{day}") | llm
    chain = with_memory(runnable, **KEYS, max_tokens=1000)
    fill(chain.window("s"), 15)
    chain.invoke({"input": "And row 7?"}, session())
    assert billed(server.requests[0]) <= 1000


def test_a_template_that_cannot_be_counted_beforehand_still_runs(llm, server):
    runnable = RunnablePassthrough.assign(price=lambda _: 2.5) | template("It costs {price:.2f}.") | llm
    with_memory(runnable, **KEYS).invoke({"input": "Hi"}, session())
    assert server.sent[0]["content"] == "It costs 2.50."


def test_a_template_larger_than_the_budget_raises(llm, server):
    with pytest.raises(BudgetError):
        with_memory(template(LONG) | llm, **KEYS, max_tokens=300).invoke({"input": "Hi"}, session())
    assert server.requests == []


def test_a_question_larger_than_the_window_is_sent_shortened_and_stored_whole(llm, server):
    chain = with_memory(template() | llm, **KEYS, max_tokens=300)
    with pytest.warns(CtxwinWarning):
        chain.invoke({"input": LONG}, session())
    chain.invoke({"input": "Thanks"}, session())
    assert server.requests[0]["messages"][-1]["content"].startswith("lorem ipsum")
    assert max(map(billed, server.requests)) <= 300
    assert server.sent[-1]["content"] == "Thanks"
    assert chain.window("s").history()[0].content == LONG


def test_a_batch_of_calls_stays_or_goes_whole_at_every_budget(llm, server):
    results = [ToolMessage("word " * 150, tool_call_id="a"), ToolMessage("ok", tool_call_id="b")]
    chat = [HumanMessage("Look"), calling("a", "b"), *results, AIMessage("Done"), HumanMessage("Next")]
    counts = set()
    for budget in range(40, 400, 30):
        llm.invoke(fit_messages(chat, max_tokens=budget, model="gpt-4o", policy="buffer"))
        assert billed(server.requests[-1]) <= budget
        counts.add([message["role"] for message in server.sent].count("tool"))
    assert counts == {0, 2}


@pytest.mark.parametrize(
    "cancelled",
    [calling("a"), AIMessage("", invalid_tool_calls=[{"name": "look", "args": "{oops", "id": "a"}])],
)
def test_a_cancelled_call_gets_a_marked_result_in_the_prompt_only(llm, server, cancelled):
    history = ContextWindowHistory()
    history.add_messages(["Look", cancelled, "Never mind"])
    llm.invoke(history.messages)
    assert [message["role"] for message in server.sent] == ["user", "assistant", "tool", "user"]
    assert history.messages[2].response_metadata == {"ctxwin": "placeholder"}
    assert len(history.all_messages()) == 3


def test_reused_call_ids_are_paired_and_a_stray_result_is_not_sent_as_one(llm, server):
    turn = [HumanMessage("Look"), calling("a"), ToolMessage("Sun", tool_call_id="a"), AIMessage("Sunny")]
    llm.invoke(fit_messages([*turn, *turn, ToolMessage("Stray", tool_call_id="z"), "Thanks"]))
    assert [content for role, content in pairs(server.sent) if role == "tool"] == ["Sun", "Sun"]


def test_a_huge_result_is_shortened_and_the_task_stays(llm, server):
    result = ToolMessage(LONG, tool_call_id="a", artifact=b"raw", status="error")
    window = fit_messages([SystemMessage("Rules"), "Task", calling("a"), result], max_tokens=300, model=llm)
    llm.invoke(window)
    assert pairs(server.sent)[0] == ("system", "Rules") and pairs(server.sent)[-3] == ("user", "Task")
    assert billed(server.requests[0]) <= 300
    assert (window[-1].response_metadata, window[-1].status) == ({"ctxwin": "shortened"}, "error")
    assert result.content == LONG


def test_huge_arguments_are_shortened_in_every_copy_of_the_call():
    block = {"type": "tool_use", "id": "a", "name": "look", "input": {"text": LONG}}
    reply = AIMessage([block], tool_calls=calling("a", text=LONG).tool_calls)
    window = fit_messages(
        ["Task", reply, ToolMessage("ok", tool_call_id="a")], max_tokens=300, model="gpt-4o"
    )
    assert window[1].content[-1]["input"] == window[1].tool_calls[0]["args"]
    assert len(repr(window)) < len(LONG)


def test_forty_tool_rounds_keep_the_system_message_and_the_task(llm, server):
    chat = [SystemMessage("Rules"), HumanMessage("Task")]
    for n in range(40):
        chat += [calling(f"c{n}", page=n), ToolMessage(f"Page {n}. " + "word " * 30, tool_call_id=f"c{n}")]
    (fit_messages(max_tokens=600, model=llm) | llm).invoke(chat)
    assert server.sent[0] == {"role": "system", "content": "Rules"}
    assert ("user", "Task") in pairs(server.sent)
    assert billed(server.requests[0]) <= 600


@needs(STANDARD_BLOCKS)
def test_an_inline_image_is_not_priced_by_its_length(llm, server):
    image = {"type": "image", "base64": "QUJD" * 50_000, "mime_type": "image/png"}
    with_memory(llm, max_tokens=3000).invoke([HumanMessage([image])], session())
    assert server.sent[0]["content"][0]["image_url"]["url"].endswith(image["base64"])


def test_signed_thinking_is_sent_unchanged_after_a_restart(tmp_path):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
    blocks = [thinking, {"type": "tool_use", "id": "a", "name": "look", "input": {}, "caller": "direct"}]
    writer, reader = (ContextWindowHistory(store=tmp_path / "chat.db") for _ in range(2))
    reply = AIMessage(blocks, tool_calls=calling("a").tool_calls)
    writer.add_messages(["Task", reply, ToolMessage("ok", tool_call_id="a")])
    assert reader.messages[1].content == blocks
    writer.close()
    reader.close()


async def test_fit_messages_stands_between_a_prompt_and_a_model(llm, server):
    prompt = ChatPromptTemplate([("system", "Rules"), ("placeholder", "{chat}")])
    chain = prompt | fit_messages(max_tokens=900, model=llm, tools=tools(2)) | llm.bind_tools(tools(2))
    chain.invoke({"chat": [*chatter(50), "Last"]})
    await chain.ainvoke({"chat": [*chatter(50), "Last"]})
    assert server.requests[0] == server.requests[1]
    assert (server.sent[0]["content"], server.sent[-1]["content"]) == ("Rules", "Last")
    assert billed(server.requests[0]) <= 900


def test_fit_messages_returns_a_list_that_fits_as_it_is():
    chat = [*chatter(2), calling("a"), ToolMessage("ok", tool_call_id="a", artifact=object())]
    assert [id(message) for message in fit_messages(iter(chat))] == [id(message) for message in chat]
    assert fit_messages([]) == []
