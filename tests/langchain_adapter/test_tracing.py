"""Each entry point shows its requests to LangChain's callbacks, and gives its last prompt."""

import asyncio
import json
import sys

import pytest
from langchain_core.callbacks import AsyncCallbackHandler, BaseCallbackHandler
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.messages import HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_core.runnables.history import RunnableWithMessageHistory

from langchain_ctxwin import ContextWindowHistory, CtxwinWarning, fit_messages, with_memory
from shared_core import ContextWindow, Sessions
from shared_core.stores import MemoryStore
from tests.langchain_adapter.support import KEYS, REPLY, billed, pairs, session, template
from tests.langchain_adapter.tracers import FACT, QUESTION, WAYS, Tracer, long_chat, run

pytestmark = pytest.mark.filterwarnings("ignore:.*(RunnableWithMessageHistory|deprecated)")
OPTIONS = {"max_tokens": 600, "model": "gpt-4o"}


def remembered(chain, keys=(), **options):
    chat = with_memory(chain, **dict(keys), **{**OPTIONS, **options})
    chat.window("s").add_many([{"role": "user", "content": FACT}, {"role": "assistant", "content": "Right."}])
    ContextWindowHistory(store=chat.window("s").store, session_id="s").add_messages(long_chat()[2:])
    return chat


def memory_runnable(llm, **options):
    chat = remembered(llm | StrOutputParser(), **options)
    return chat, QUESTION, lambda: chat.last_prompt("s")


def history(llm, **options):
    held = ContextWindowHistory(session_id="s", **OPTIONS, **options)
    held.add_messages(long_chat())
    return RunnableWithMessageHistory(llm | StrOutputParser(), lambda _: held), QUESTION, held.last_prompt


def classic(llm, **options):
    from langchain_ctxwin import ContextWindowChainMemory

    memory = ContextWindowChainMemory(return_messages=True, session_id="s", **OPTIONS, **options)
    ContextWindowHistory(store=memory.window.store, session_id="s").add_messages(long_chat())
    loaded = RunnablePassthrough.assign(
        history=lambda values: memory.load_memory_variables(values)["history"]
    )
    return loaded | template() | llm | StrOutputParser(), {"input": QUESTION}, memory.last_prompt


def fit_runnable(llm):
    fit = fit_messages(**OPTIONS)
    return fit | llm | StrOutputParser(), [*long_chat(), HumanMessage(QUESTION)], fit.last_prompt


ENTRIES = [memory_runnable, history, classic, fit_runnable]


def skip_if_async_hides_the_run(entry):
    if entry in (history, classic) and sys.version_info < (3, 11):
        pytest.skip("Before Python 3.11, LangChain does not tell async code which run it is in.")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("entry", ENTRIES)
async def test_a_request_is_one_child_run_and_the_last_prompt(entry, way, llm, server):
    if way.startswith("a"):
        skip_if_async_hides_the_run(entry)
    chain, given, last_prompt = entry(llm)
    assert last_prompt() is None
    tracer = Tracer()
    answer = await run(chain, way, given, {**session(), "callbacks": [tracer]})
    assert "".join(answer) == REPLY

    (outputs,), prompt = tracer.outputs(), last_prompt()
    assert (outputs["tokens"], outputs["budget"]) == (prompt.tokens, prompt.budget)
    assert sum(outputs["shares"].values()) == outputs["budget"] <= 600
    assert outputs["summarised"][0]["first"] < 10 < 100 < outputs["summarised"][-1]["last"]
    assert outputs["compaction"]["tokens_before"] > 2000
    assert "locker" not in json.dumps(outputs)
    assert set(pairs(prompt.messages)) <= set(pairs(server.sent))
    assert "summarised" in prompt.explain()
    if entry is not history:  # It is not told the question.
        assert outputs["recalled"][0]["seq"] == 1
        assert outputs["recalled"][0]["score"] > 0
    if entry in (memory_runnable, fit_runnable):
        assert outputs["tokens"] == billed(server.requests[-1])


def test_the_function_reports_inside_a_run_and_makes_no_run_of_its_own():
    tracer = Tracer()
    RunnableLambda(lambda given: fit_messages(given, **OPTIONS), name="node").invoke(
        long_chat(), {"callbacks": [tracer]}
    )
    assert [(parent.name, ours.outputs["budget"]) for parent, ours in tracer.ours()] == [("node", 600)]


@pytest.mark.parametrize("entry", ENTRIES)
async def test_the_event_stream_has_the_run_and_only_the_chains_own_chunks(entry, llm):
    skip_if_async_hides_the_run(entry)
    chain, given, _ = entry(llm)
    events = [event async for event in chain.astream_events(given, session(), version="v2")]
    assert [e["event"] for e in events if e["name"] == "ctxwin"] == ["on_chain_start", "on_chain_end"]
    streamed = [e for e in events if e["event"] == "on_chain_stream" and not e["parent_ids"]]
    assert "".join(event["data"]["chunk"] for event in streamed) == REPLY


@pytest.mark.parametrize("entry", [memory_runnable, history, fit_runnable])
async def test_an_async_handler_runs_on_the_callers_loop(entry, llm):
    skip_if_async_hides_the_run(entry)
    loops = []

    class Handler(AsyncCallbackHandler):
        async def on_chain_start(self, serialized, inputs, *, name, **_):
            if name == "ctxwin":
                loops.append(asyncio.get_running_loop())

    chain, given, _ = entry(llm)
    await chain.ainvoke(given, {**session(), "callbacks": [Handler()]})
    assert loops == [asyncio.get_running_loop()]


@pytest.mark.parametrize("entry", ENTRIES)
def test_nothing_is_worked_out_when_nobody_listens(entry, llm, monkeypatch):
    class Printer(BaseCallbackHandler):
        def on_llm_new_token(self, token, **_):
            pass

    ledgers = []
    monkeypatch.setattr("shared_core.prompt.Prompt.ledger", lambda prompt: ledgers.append(prompt) or [])
    chain, given, _ = entry(llm)
    for callbacks in ([], [Printer()]):
        assert chain.invoke(given, {**session(), "callbacks": callbacks}) == REPLY
    assert ledgers == []


def test_a_handler_that_fails_does_not_stop_the_turn(llm):
    class Broken(BaseCallbackHandler):
        def on_chain_end(self, outputs, **_):
            raise RuntimeError("The tracer is down.")

    assert memory_runnable(llm)[0].invoke(QUESTION, {**session(), "callbacks": [Broken()]}) == REPLY


@pytest.mark.filterwarnings("ignore::shared_core.errors.CtxwinWarning")
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("rows", "is_cut"), [(250, False), (2000, True)])
async def test_a_request_that_makes_room_for_retrieved_text_is_reported_again(rows, is_cut, way, llm, server):
    found = RunnablePassthrough.assign(context=lambda _: "row " * rows)
    chat, tracer = remembered(found | template("Use this: {context}") | llm, KEYS), Tracer()
    await run(chat, way, {"input": QUESTION}, {**session(), "callbacks": [tracer]})
    _, sent = tracer.outputs()
    assert sent["tokens"] == chat.last_prompt("s").tokens == billed(server.requests[-1])
    assert sum(sent["shares"].values()) == sent["budget"] == 600
    assert [cut["seq"] for cut in sent["shortened"]] == [None] * is_cut
    assert "retrieved text" in chat.last_prompt("s").explain()


def test_a_refused_request_is_reported_again(llm, server):
    too_long = (400, "This model's maximum context length is exceeded.")
    server.reply = lambda _: too_long if len(server.requests) == 1 else REPLY
    chat, tracer = remembered(llm), Tracer()
    with pytest.warns(CtxwinWarning, match="trying again"):
        chat.invoke(QUESTION, {**session(), "callbacks": [tracer]})
    assert [outputs["tokens"] for outputs in tracer.outputs()] == list(map(billed, server.requests))


@pytest.mark.parametrize("how", ["forget", "clear", "rewind", "delete"])
@pytest.mark.parametrize("entry", [memory_runnable, history, classic])
def test_the_last_prompt_goes_with_what_another_window_deletes(entry, how, llm):
    store = MemoryStore()
    chain, given, last_prompt = entry(llm, store=store)
    chain.invoke(given, session())
    other = ContextWindow(store=store, session_id="s")
    other.add({"role": "user", "content": "One more thing."})
    assert last_prompt() is not None
    {
        "forget": lambda: other.forget(1),
        "clear": other.clear,
        "rewind": lambda: other.rewind(2),
        "delete": lambda: Sessions(store).forget("s"),
    }[how]()
    assert last_prompt() is None


@pytest.mark.parametrize("outside", [False, True])
def test_a_first_turn_is_kept_until_its_session_is_cleared(outside, llm):
    held = InMemoryChatMessageHistory()
    chat = with_memory(llm, **OPTIONS, store=(lambda _: held) if outside else None)
    chat.invoke(FACT, session())
    assert pairs(chat.last_prompt("s").messages) == [("user", FACT)]
    (held if outside else chat.window("s")).clear()
    assert chat.last_prompt("s") is None


def test_a_users_last_prompt_is_their_own_and_goes_with_a_session_that_it_quotes(llm):
    chat = with_memory(llm, **OPTIONS, long_term=True)
    chat.invoke(FACT, session("old", user_id="ada"))
    chat.invoke(QUESTION, session(user_id="ada"))
    assert "7731" in str(pairs(chat.last_prompt("s", "ada").messages))
    assert chat.last_prompt("s", "bob") is None
    chat.window("old", "ada").forget(1)
    assert chat.last_prompt("s", "ada") is None


def test_a_question_that_leaves_a_classic_memory_no_room_says_so():
    from langchain_ctxwin import ContextWindowChainMemory

    memory = ContextWindowChainMemory(**OPTIONS)
    memory.save_context({"input": FACT}, {"output": "Right."})
    with pytest.warns(CtxwinWarning):
        assert memory.load_memory_variables({"input": "row " * 900}) == {"history": ""}
    assert "no room beside the question" in memory.last_prompt().explain()
