import openai
import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from pydantic import BaseModel

from langchain_ctxwin import CtxwinWarning, InvalidMessageError, InvalidOptionError, StoreError, with_memory
from langchain_ctxwin.sessions import CACHED_SESSIONS
from shared_core import MemoryStore
from tests.langchain_adapter.support import KEYS, REPLY, fill, pairs, session, template
from tests.mock_openai import tool_call

TWO_TURNS = [("user", "One"), ("assistant", REPLY), ("user", "Two"), ("assistant", REPLY)]
SHAPES = {
    "text": (lambda llm: llm, {}, lambda q: q),
    "message": (lambda llm: llm, {}, HumanMessage),
    "list": (lambda llm: llm | StrOutputParser(), {}, lambda q: [HumanMessage(q)]),
    "dicts": (lambda llm: llm, {}, lambda q: [{"role": "user", "content": q}]),
    "unnamed key": (lambda llm: llm, {}, lambda q: {"question": q}),
    "both keys": (lambda llm: template() | llm, KEYS, lambda q: {"input": q, "other": 1}),
    "history key": (
        lambda llm: template() | llm,
        {"history_messages_key": "history"},
        lambda q: {"input": q},
    ),
    "input key": (
        lambda llm: ChatPromptTemplate([("placeholder", "{chat}")]) | llm,
        {"input_messages_key": "chat"},
        lambda q: {"chat": [("human", q)]},
    ),
    "output key": (
        lambda llm: RunnablePassthrough.assign(answer=template() | llm | StrOutputParser()),
        {**KEYS, "output_messages_key": "answer"},
        lambda q: {"input": q},
    ),
    "whole state": (lambda llm: lambda ms: {"messages": [*ms, llm.invoke(ms)]}, {}, lambda q: q),
}


async def consume(stream):
    return [item async for item in stream]


@pytest.mark.parametrize("method", ["invoke", "stream"])
@pytest.mark.parametrize(("make", "keys", "ask"), SHAPES.values(), ids=SHAPES)
def test_each_shape_sends_the_history_and_stores_each_message_once(llm, server, make, keys, ask, method):
    chain = with_memory(make(llm), **keys)
    for question in ("One", "Two"):
        list(getattr(chain, method)(ask(question), session()))
    assert [pair for pair in pairs(server.sent) if pair[0] != "system"] == TWO_TURNS[:3]
    assert pairs(chain.window("s").history()) == TWO_TURNS


@pytest.mark.parametrize(
    "call",
    [
        lambda chain, q: chain.ainvoke(q, session()),
        lambda chain, q: chain.abatch([q], session()),
        lambda chain, q: consume(chain.astream(q, session())),
        lambda chain, q: consume(chain.astream_events(q, session(), version="v2")),
    ],
    ids=["ainvoke", "abatch", "astream", "astream_events"],
)
async def test_async_calls_remember(llm, server, call):
    chain = with_memory(template() | llm, **KEYS)
    for question in ("One", "Two"):
        await call(chain, {"input": question})
    assert pairs(server.sent)[1:] == TWO_TURNS[:3]
    assert pairs(chain.window("s").history()) == TWO_TURNS


def test_a_batch_keeps_sessions_and_users_apart(llm, server):
    chain = with_memory(llm)
    configs = [session("a"), session("b"), session("a", user_id="ada"), session(7)]
    chain.batch(list("wxyz"), configs)
    chain.batch(["Again"] * 4, configs)
    sent = sorted(pairs(request["messages"]) for request in server.requests[4:])
    assert sent == [[("user", q), ("assistant", REPLY), ("user", "Again")] for q in "wxyz"]


def test_an_old_fact_is_recalled_for_the_question(llm, server):
    chain = with_memory(template() | llm, **KEYS, max_tokens=800, summarizer=lambda _: "Gardening.")
    chain.invoke({"input": "The code of my bicycle lock is 4921."}, session())
    fill(chain.window("s"), 60)
    chain.invoke({"input": "What is the code of my bicycle lock?"}, session())
    assert "The code of my bicycle lock is 4921." in server.sent[-2]["content"]
    assert server.sent[-1] == {"role": "user", "content": "What is the code of my bicycle lock?"}


def test_a_restart_continues_the_session(llm, server, tmp_path):
    for question in ("One", "Two"):
        chain = with_memory(llm, store=tmp_path / "chat.db")
        chain.invoke(question, session())
        chain.close()
    assert pairs(server.sent) == TWO_TURNS[:3]


def test_a_session_outlives_its_place_in_the_cache(llm, server):
    chain = with_memory(llm)
    chain.invoke("One", session())
    first = chain.window("s")
    for n in range(CACHED_SESSIONS):
        chain.window(str(n))
    chain.invoke("Two", session())
    assert chain.window("s") is not first
    assert pairs(server.sent) == TWO_TURNS[:3]


def test_a_streamed_tool_call_is_paired_with_the_next_input(llm, server):
    prompt = ChatPromptTemplate([("placeholder", "{history}"), ("placeholder", "{input}")])
    chain = with_memory(prompt | llm, **KEYS)
    server.reply = tool_call("look", {"city": "Oslo"}, id="a")
    list(chain.stream({"input": [HumanMessage("Weather?")]}, session()))
    chain.invoke({"input": [ToolMessage("Sun", tool_call_id="a")]}, session())
    assert server.sent[1:] == [server.reply, {"role": "tool", "content": "Sun", "tool_call_id": "a"}]


def test_a_system_message_sent_with_every_question_is_sent_once(llm, server):
    chain = with_memory(llm)
    for question in ("One", "Two"):
        chain.invoke([SystemMessage("Rules"), HumanMessage(question)], session())
    assert pairs(server.sent) == [("system", "Rules"), *TWO_TURNS[:3]]


def test_a_text_template_gets_a_transcript(llm, server):
    chain = with_memory(PromptTemplate.from_template("{history}\nHuman: {input}") | llm, **KEYS)
    for question in ("One", "Two"):
        chain.invoke({"input": question}, session())
    assert pairs(server.sent) == [("user", f"Human: One\nAI: {REPLY}\nHuman: Two")]


def test_structured_output_is_stored_as_json():
    class City(BaseModel):
        name: str

    chain = with_memory(RunnableLambda(lambda _: City(name="Oslo")))
    assert chain.invoke("Where?", session()) == City(name="Oslo")
    assert pairs(chain.window("s").history()) == [("user", "Where?"), ("assistant", '{"name":"Oslo"}')]


def test_a_failed_model_call_or_an_abandoned_stream_stores_nothing(llm, server):
    chain = with_memory(llm)
    stream = chain.stream("One", session())
    next(stream)
    stream.close()
    server.reply = 500
    with pytest.raises(openai.InternalServerError):
        chain.invoke("Two", session())
    assert chain.window("s").history() == []


async def test_a_failed_write_raises(llm):
    class FullStore(MemoryStore):
        def append(self, key, entries):
            raise StoreError("The disk is full.")

    chain = with_memory(llm, store=FullStore())
    with pytest.raises(StoreError):
        list(chain.stream("One", session()))
    with pytest.raises(StoreError):
        await chain.ainvoke("One", session())


@pytest.mark.parametrize(
    ("input", "config", "error", "named"),
    [
        ({"input": "Hi"}, None, InvalidOptionError, "session_id"),
        ({"input": "Hi"}, session(""), InvalidOptionError, "session_id"),
        ({"input": "Hi"}, session(user_id=["ada"]), InvalidOptionError, "user_id"),
        ("Hi", session(), InvalidMessageError, "dict"),
        ({"question": "Hi"}, session(), InvalidMessageError, "input_messages_key"),
        ({"input": None}, session(), InvalidMessageError, "NoneType"),
    ],
)
def test_a_bad_call_raises_before_the_model_is_called(llm, server, input, config, error, named):
    with pytest.raises(error, match=named):
        with_memory(template() | llm, **KEYS).invoke(input, config)
    assert server.requests == []


def test_an_output_with_several_keys_asks_for_the_one_to_store():
    chain = with_memory(lambda _: {"answer": AIMessage("Hello"), "sources": []})
    with pytest.warns(CtxwinWarning, match="output_messages_key"):
        chain.invoke("Hi", session())
    assert pairs(chain.window("s").history()) == [("user", "Hi"), ("assistant", "Hello")]


@pytest.mark.parametrize("options", [{"max_token": 1}, {"input_messages_key": 1}, {"policy": "newest"}])
def test_a_bad_option_raises_at_once(llm, options):
    with pytest.raises(InvalidOptionError, match=next(iter(options))):
        with_memory(llm, **options)


def test_the_schemas_declare_the_ids_and_the_input_key(llm):
    chain = with_memory(template() | llm, **KEYS)
    assert [spec.id for spec in chain.config_specs] == ["session_id", "user_id"]
    assert list(chain.get_input_jsonschema()["properties"]) == ["input"]
    assert with_memory(llm).get_input_schema().model_validate("Hi").root == "Hi"


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({**KEYS, "history_messages_key": "chat_history"}, "no variable 'chat_history'.*gets no history"),
        ({}, "Set input_messages_key and history_messages_key"),
    ],
)
def test_a_template_with_no_place_for_the_history_is_pointed_out(llm, keys, advice):
    with pytest.warns(CtxwinWarning, match=advice):
        with_memory(template() | llm, **keys)


def test_a_frameworks_name_for_an_option_leads_to_ours(llm):
    with pytest.raises(InvalidOptionError, match="Did you mean max_tokens"):
        with_memory(llm, token_limit=None)
