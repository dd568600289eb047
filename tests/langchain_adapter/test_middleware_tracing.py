"""What an agent was sent shows in its tracer, in `on_event` and in `last_prompt`."""

import json
from uuid import UUID

import pytest
from langchain_core.messages import HumanMessage, RemoveMessage
from langchain_core.tools import tool

from langchain_ctxwin import CtxwinWarning
from shared_core import ContextWindow, Sessions
from shared_core.stores import MemoryStore
from tests.langchain_adapter.support import REPLY, billed, chatter, pairs
from tests.langchain_adapter.tracers import FACT, QUESTION, WAYS, Tracer, long_chat, run
from tests.mock_openai import tool_call
from tests.versions import MIDDLEWARE, needs

pytestmark = needs(MIDDLEWARE)


def thread(id="t", **config):
    return {"configurable": {"thread_id": id, "user_id": "ada"}, **config}


def asking():
    return {"messages": [*long_chat(), HumanMessage(QUESTION)]}


@pytest.fixture
def make(llm):
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver

    from langchain_ctxwin import ContextWindowMiddleware

    def make(tools=(), saver=None, after=(), **options):
        memory = ContextWindowMiddleware(**{"max_tokens": 600, **options})
        middleware = [memory, *after]
        return memory, create_agent(llm, tools, middleware=middleware, checkpointer=saver or InMemorySaver())

    return make


@pytest.mark.parametrize("way", WAYS)
async def test_a_request_shows_as_a_run_an_event_and_the_last_prompt(way, make, server):
    events, tracer = [], Tracer()
    memory, agent = make(on_event=events.append)
    assert memory.last_prompt("t", "ada") is None
    await run(agent, way, asking(), thread(callbacks=[tracer]))

    ((parent, ours),) = tracer.ours()
    assert parent.name == "model"
    assert (ours.outputs["budget"], ours.outputs["tokens"]) == (600, billed(server.requests[-1]))
    assert ours.outputs["summarised"][0]["first"] == 2  # The first is recalled.
    assert "locker" not in json.dumps(ours.outputs)
    (event,) = [event for event in events if event.kind == "recall"]
    assert [source._asdict() for source in event.recalled] == ours.outputs["recalled"]
    assert (event.recalled[0].seq, event.session_id, event.user_id) == (1, "t", "ada")
    assert event.recalled[0].score > 0

    prompt = await memory.alast_prompt("t", "ada")
    assert pairs(prompt.messages) == pairs(server.sent)
    assert "recalled" in prompt.explain()
    assert memory.last_prompt("t", "bob") is memory.last_prompt("other", "ada") is None


@pytest.mark.parametrize("id", [1, UUID(int=1)])
def test_a_thread_whose_id_is_no_string_has_a_last_prompt_until_it_is_deleted(id, make, server):
    memory, agent = make()
    agent.invoke(asking(), thread(id))
    assert pairs(memory.last_prompt(id, "ada").messages) == pairs(server.sent)
    agent.checkpointer.delete_thread(str(id))
    assert memory.last_prompt(id, "ada") is None


async def test_an_async_summarizer_does_not_repeat_the_run_or_the_event(make):
    async def summarize(request):
        return "They spoke of the garden and of beans."

    events, tracer = [], Tracer()
    _, agent = make(summarizer=summarize, on_event=events.append)
    await agent.ainvoke(asking(), thread(callbacks=[tracer]))
    assert len(tracer.ours()) == [event.kind for event in events].count("recall") == 1


@pytest.mark.filterwarnings("ignore::shared_core.errors.CtxwinWarning")
def test_each_step_is_a_run_that_names_what_was_shortened(make, server):
    @tool
    def look() -> str:
        """Look around."""
        return " ".join(f"Row {n} has beans." for n in range(900))

    server.reply = lambda body: REPLY if body["messages"][-1]["role"] == "tool" else tool_call("look")
    tracer = Tracer()
    make([look])[1].invoke({"messages": ["What is there?"]}, thread(callbacks=[tracer]))
    assert [[cut["seq"] for cut in outputs["shortened"]] for outputs in tracer.outputs()] == [[], [3]]


@pytest.mark.parametrize("way", ["stream", "astream"])
async def test_a_tracer_changes_nothing_in_the_stream(way, make):
    async def streamed(**config):
        chunks = await run(make()[1], way, asking(), thread(**config), stream_mode=["messages", "updates"])
        return [data[0].content if mode == "messages" else list(data) for mode, data in chunks]

    traced = await streamed(callbacks=[Tracer()])
    assert traced == await streamed()
    assert ("".join(traced[:-1]), traced[-1]) == (REPLY, ["model"])


def test_nothing_is_worked_out_for_handlers_that_do_not_listen_to_chains(make, monkeypatch):
    from langchain_core.callbacks import UsageMetadataCallbackHandler

    described = []
    monkeypatch.setattr("langchain_ctxwin.tracing.described", described.append)
    config = thread(callbacks=[UsageMetadataCallbackHandler()])
    assert list(make()[1].stream(asking(), config, stream_mode="messages"))
    assert described == []


@pytest.mark.parametrize("how", ["delete_thread", "remove", "redact", "forget", "delete"])
def test_the_last_prompt_goes_with_what_is_deleted(how, make):
    store = MemoryStore()
    memory, agent = make(store=store)
    agent.invoke({"messages": [HumanMessage(FACT, id="fact")]}, thread())
    agent.invoke({"messages": [QUESTION]}, thread())
    agent.update_state(thread(), {"messages": [HumanMessage("One more thing.")]})
    assert memory.last_prompt("t", "ada").messages[0].text == FACT
    {
        "delete_thread": lambda: agent.checkpointer.delete_thread("t"),
        "remove": lambda: agent.update_state(thread(), {"messages": [RemoveMessage("fact")]}),
        "redact": lambda: agent.update_state(thread(), {"messages": [HumanMessage("[gone]", id="fact")]}),
        "forget": lambda: ContextWindow(store=store, session_id="t", user_id="ada").forget(1),
        "delete": lambda: Sessions(store).forget("t", user_id="ada"),
    }[how]()
    assert memory.last_prompt("t", "ada") is None


@needs("deepagents")
def test_a_deep_agents_last_prompt_goes_with_a_removed_message(llm):
    from deepagents import create_deep_agent
    from langgraph.checkpoint.memory import InMemorySaver

    from langchain_ctxwin import ContextWindowMiddleware

    memory = ContextWindowMiddleware(max_tokens=12_000)
    agent = create_deep_agent(llm, middleware=[memory], checkpointer=InMemorySaver())
    agent.invoke({"messages": [HumanMessage(FACT, id="fact")]}, thread())
    assert ("user", FACT) in pairs(memory.last_prompt("t", "ada").messages)
    agent.update_state(thread(), {"messages": [RemoveMessage("fact")]})
    assert memory.last_prompt("t", "ada") is None
    agent.invoke({"messages": [QUESTION]}, thread())
    assert ("user", FACT) not in pairs(memory.last_prompt("t", "ada").messages)


def test_the_last_prompt_goes_with_another_thread_that_it_quotes(make):
    store = MemoryStore()
    memory, agent = make(store=store, long_term=True)
    agent.invoke({"messages": [FACT]}, thread("old"))
    agent.invoke({"messages": [QUESTION]}, thread())
    assert "7731" in str(pairs(memory.last_prompt("t", "ada").messages))
    Sessions(store).forget("old", user_id="ada")
    assert memory.last_prompt("t", "ada") is None


async def test_an_async_checkpointer_is_asked_through_alast_prompt(make):
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
        memory, agent = make(saver=saver)
        await agent.ainvoke({"messages": [HumanMessage([{"type": "text", "text": FACT}])]}, thread())
        with pytest.warns(CtxwinWarning, match="await alast_prompt"):
            assert memory.last_prompt("t", "ada") is None
        assert (await memory.alast_prompt("t", "ada")).messages[0].text == FACT
        await saver.adelete_thread("t")
        assert await memory.alast_prompt("t", "ada") is None


def test_only_the_most_recent_threads_are_remembered(make, monkeypatch):
    monkeypatch.setattr("langchain_ctxwin.middleware.last_prompts._MOST_THREADS", 2)
    memory, agent = make()
    for id in "abac":
        agent.invoke({"messages": ["Hi"]}, thread(id))
    assert [id for id in "abc" if memory.last_prompt(id, "ada")] == ["a", "c"]


def test_runs_with_no_thread_and_nested_agents_have_a_last_prompt(llm):
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import MessagesState, StateGraph

    from langchain_ctxwin import ContextWindowMiddleware

    memory = ContextWindowMiddleware(max_tokens=600, store=MemoryStore())
    agent = create_agent(llm, middleware=[memory])
    agent.invoke({"messages": ["Hi"]})
    assert pairs(memory.last_prompt().messages) == [("user", "Hi")]

    graph = StateGraph(MessagesState).add_node("inner", lambda _: agent.invoke({"messages": ["Dig."]}))
    graph.set_entry_point("inner").compile(InMemorySaver()).invoke({"messages": ["Hello"]}, thread())
    assert pairs(memory.last_prompt("t/inner", "ada").messages) == [("user", "Dig.")]


def test_a_request_for_a_smaller_fallback_model_is_reported_again(make, server, connect):
    from langchain.agents.middleware import ModelFallbackMiddleware

    server.reply = lambda body: 500 if body["model"] == "gpt-4o" else REPLY
    fallback, tracer = ModelFallbackMiddleware(connect(server, model="gpt-4")), Tracer()
    memory, agent = make(after=[fallback], max_tokens=20_000, policy="buffer")
    agent.invoke({"messages": [*chatter(240), QUESTION]}, thread(callbacks=[tracer]))
    first, second = tracer.outputs()
    assert first["tokens"] > 8192 > second["tokens"]
    assert pairs(memory.last_prompt("t", "ada").messages) == pairs(server.sent)
