from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_openai_messages
from langchain_core.runnables.history import RunnableWithMessageHistory

from langchain_ctxwin import ContextWindowHistory, InvalidOptionError
from shared_core import MemoryStore, count_tokens
from tests.langchain_adapter.support import KEYS, REPLY, billed, calling, chatter, pairs, session, template
from tests.mock_openai import tool_call

pytestmark = pytest.mark.filterwarnings("ignore:.*RunnableWithMessageHistory.*deprecated")


def per_request(**options):
    store = MemoryStore()
    return lambda session_id: ContextWindowHistory(
        model="gpt-4o", store=store, session_id=session_id, **options
    )


@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid"])
@pytest.mark.parametrize("keyed", [True, False])
def test_a_long_chat_fits_and_each_message_is_stored_once(llm, server, policy, keyed):
    histories = per_request(max_tokens=300, reserved_tokens=10, policy=policy)
    runnable, keys = (template() | llm, KEYS) if keyed else (llm, {})
    chain = RunnableWithMessageHistory(runnable, histories, **keys)
    questions = [m.content for m in chatter(14)[::2]]
    for question in questions:
        chain.invoke({"input": question} if keyed else [HumanMessage(question)], session())
    assert max(map(billed, server.requests)) <= 300
    assert [request["messages"][-1]["content"] for request in server.requests] == questions
    assert len(server.sent) < 27
    assert [m.content for m in histories("s").all_messages()] == [t for q in questions for t in (q, REPLY)]


async def test_async_and_streamed_turns_are_stored_as_whole_messages(llm):
    history = ContextWindowHistory(max_tokens=500)
    chain = RunnableWithMessageHistory(llm, lambda _: history)
    await chain.ainvoke("One", session())
    assert "".join([chunk.content async for chunk in chain.astream("Two", session())]) == REPLY
    log = await history.aall_messages()
    assert [m.content for m in log] == ["One", REPLY, "Two", REPLY]
    assert type(log[-1]) is AIMessage
    await history.aclear()
    assert await history.aget_messages() == []


def test_a_tool_result_can_be_the_next_input(llm, server):
    chain = RunnableWithMessageHistory(llm, per_request(max_tokens=500))
    server.reply = tool_call("look", id="a")
    chain.invoke("Look it up", session())
    server.reply = "Sunny."
    chain.invoke([ToolMessage("Sun", tool_call_id="a")], session())
    assert pairs(server.sent) == [("user", "Look it up"), ("assistant", None), ("tool", "Sun")]


def test_another_writer_during_the_model_call_does_not_cost_the_question(llm, server):
    histories = per_request(max_tokens=500)
    server.reply = lambda _: histories("s").add_messages(["Meanwhile", ("ai", "Yes")]) or "Answer"
    RunnableWithMessageHistory(llm, histories).invoke("Question", session())
    assert [m.content for m in histories("s").all_messages()] == ["Meanwhile", "Yes", "Question", "Answer"]


def test_the_view_moves_on_at_a_refresh_or_a_write_through_the_window():
    histories = per_request()
    history = histories("s")
    assert history.messages == []
    histories("s").add_user_message("One")
    assert history.messages == []
    history.refresh()
    assert [m.content for m in history.messages] == ["One"]
    history.window.add({"role": "assistant", "content": "Two"})
    assert [m.content for m in history.messages] == ["One", "Two"]


def test_headroom_is_kept_free_until_the_question_is_in_the_log():
    history = ContextWindowHistory(max_tokens=400, headroom=300, model="gpt-4o", policy="buffer")
    history.add_messages(chatter(20))
    assert 0 < count_tokens(convert_to_openai_messages(history.messages), "gpt-4o") <= 100
    history.add_user_message("word " * 250)
    assert history.messages[-1].content == "word " * 250


def test_a_tiny_budget_still_holds_the_last_turn():
    history = ContextWindowHistory(max_tokens=40, model="gpt-4o", policy="buffer")
    history.add_messages([*chatter(3), "Hi", ("ai", "Hello")])
    assert [m.content for m in history.messages][-2:] == ["Hi", "Hello"]


@pytest.mark.parametrize(
    "options", [{"headroom": -1}, {"headroom": 100}, {"headroom": 0.1}, {"max_token": 1}]
)
def test_an_impossible_option_is_named(options):
    with pytest.raises(InvalidOptionError, match=next(iter(options))):
        ContextWindowHistory(max_tokens=100, **options)


def test_edits_to_given_or_returned_messages_never_reach_the_log():
    def chat():
        reply = calling("a", cities=["Oslo"])
        reply.response_metadata["headers"] = {"x": "1"}
        return [HumanMessage([{"type": "text", "text": "Hi"}]), reply, ToolMessage("1", tool_call_id="a")]

    history, given = ContextWindowHistory(), chat()
    history.add_messages(given)
    for question, reply, result in (given, history.messages, history.all_messages()):
        question.content[0]["text"] = result.content = "Edited"
        question.additional_kwargs["edited"] = result.own_field = True
        reply.tool_calls[0]["args"]["cities"].append("Rome")
        reply.response_metadata["headers"].clear()
    for read in (history.messages, history.all_messages()):
        assert [m.model_dump(exclude={"id"}) for m in read] == [m.model_dump(exclude={"id"}) for m in chat()]


def test_one_message_object_added_twice_is_stored_twice_unless_the_caller_gave_it_an_id():
    history = ContextWindowHistory()
    for message in [
        HumanMessage("Go on"),
        AIMessage("Cached", id="lc_run-1"),
        HumanMessage("Once", id="m1"),
    ] * 2:
        history.add_message(message)
    assert [m.content for m in history.all_messages()] == ["Go on", "Cached", "Once", "Go on", "Cached"]


def test_a_summary_is_marked_and_a_pin_outlives_compaction():
    history = ContextWindowHistory(max_tokens=400, model="gpt-4o", policy="summary")
    history.add_messages(
        [HumanMessage("No nuts.", additional_kwargs={"ctxwin": {"pinned": True}}), *chatter(30)]
    )
    marks = [m.response_metadata.get("ctxwin") for m in history.messages]
    assert [mark for mark in marks if mark] == ["summary"]
    assert "No nuts." in [m.content for m in history.messages]


def test_a_lone_surrogate_is_returned_as_given():
    history = ContextWindowHistory()
    history.add_messages([{"role": "user", "content": "a\ud800b"}])
    assert history.messages[0].content == "a\ud800b"


def test_two_writers_keep_all_their_messages_in_order(tmp_path):
    def write(name):
        history = ContextWindowHistory(store=tmp_path / "chat.db")
        for n in range(50):
            history.add_user_message(f"{name} {n}")
        history.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, "ab"))
    reader = ContextWindowHistory(store=tmp_path / "chat.db")
    texts = [m.content for m in reader.all_messages()]
    reader.close()
    assert sorted(texts, key=lambda text: text[0]) == [f"{name} {n}" for name in "ab" for n in range(50)]
