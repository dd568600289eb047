from contextlib import closing
from dataclasses import dataclass

import openai
import pytest
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage, RemoveMessage
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver

from langchain_ctxwin import ContextWindowMiddleware, CtxwinWarning
from shared_core import ContextWindow, StoreError
from shared_core.stores.memory import MemoryStore
from tests.chats import Recorder
from tests.langchain_adapter.support import REPLY, billed, chatter
from tests.mock_openai import tool_call


def thread(name="t", **more):
    return {"configurable": {"thread_id": name, **more}}


def say(graph, text, config=None, turns=0, **more):
    return graph.invoke({"messages": [*chatter(turns), HumanMessage(text)]}, config or thread(), **more)


@pytest.fixture
def summarizer():
    return Recorder("First notes.")


@pytest.fixture
def start(llm, tmp_path, summarizer):
    """Makes an agent that shares only the checkpointer's file with the earlier ones."""
    with SqliteSaver.from_conn_string(str(tmp_path / "graph.db")) as saver:

        def start(tools=(), **options):
            middleware = ContextWindowMiddleware(max_tokens=1000, summarizer=summarizer, **options)
            return create_agent(
                llm, tools, system_prompt="Be brief.", middleware=[middleware], checkpointer=saver
            )

        yield start


@pytest.fixture(params=["the same agent", "a restart"])
def summarised(request, start, summarizer):
    """An agent whose thread has a summary. Any later summary reads otherwise."""
    graph = start(policy="summary")
    say(graph, "Take the left road.", turns=60)
    summarizer.reply, summarizer.prompts = "Second notes.", []
    return start(policy="summary") if request.param == "a restart" else graph


def test_a_thread_goes_on_from_its_summary(summarised, server, summarizer):
    say(summarised, "And then?")
    assert server.sent[:-2] == server.requests[0]["messages"]
    assert "First notes." in str(server.sent)
    assert summarizer.prompts == []


def test_a_fork_keeps_the_summary_of_its_past_and_nothing_of_the_other_branch(summarised, server, summarizer):
    past = summarised.get_state(thread()).config
    say(summarised, "Cross the bridge.", turns=40)
    assert "Second notes." in str(server.sent)
    summarizer.prompts.clear()
    say(summarised, "Take the ferry.", past)
    assert server.sent[:-2] == server.requests[0]["messages"]
    assert summarizer.prompts == []


def test_time_travel_sends_the_request_of_that_time(summarised, server, summarizer):
    say(summarised, "And then?")
    past = next(state for state in summarised.get_state_history(thread()) if state.next == ("model",))
    say(summarised, "Cross the bridge.", turns=40)
    summarizer.prompts.clear()
    summarised.invoke(None, past.config)
    assert server.sent == server.requests[1]["messages"]
    assert summarizer.prompts == []


@pytest.mark.parametrize("change", [lambda id: HumanMessage("Take the right road.", id=id), RemoveMessage])
def test_a_change_to_a_recent_message_keeps_the_summary(summarised, server, summarizer, change):
    recent = summarised.get_state(thread()).values["messages"][-2]
    summarised.update_state(thread(), {"messages": [change(id=recent.id)]})
    say(summarised, "And then?")
    assert "First notes." in str(server.sent)
    assert "left road" not in str(server.sent)
    assert summarizer.prompts == []


@pytest.mark.parametrize("change", [lambda id: HumanMessage("Never mind.", id=id), RemoveMessage])
def test_a_change_to_a_summarised_message_makes_the_summary_again(summarised, server, summarizer, change):
    old = summarised.get_state(thread()).values["messages"][6]
    summarised.update_state(thread(), {"messages": [change(id=old.id)]})
    say(summarised, "And then?")
    assert "Second notes." in str(server.sent)
    assert old.content not in str(summarizer.prompts)
    assert "First notes." not in str([server.sent, summarizer.prompts])


def test_a_failed_model_call_costs_no_second_summary(start, server, summarizer):
    graph, server.reply = start(), 500
    with pytest.raises(openai.InternalServerError):
        say(graph, "Hello?", turns=60)
    server.reply, summarizer.prompts = REPLY, []
    graph.invoke(None, thread())
    say(start(), "And then?")
    assert "First notes." in str(server.sent)
    assert summarizer.prompts == []


@dataclass
class Context:
    user_id: str


@pytest.mark.parametrize("source", ["option", "config", "context", "dict context"])
def test_a_user_recalls_their_other_threads_and_nobody_else_does(llm, server, tmp_path, source):
    def ask(user, name, text):
        options = {"user_id": user} if source == "option" else {}
        config = thread(name, **({"user_id": user} if source == "config" else {}))
        context = {"context": Context(user), "dict context": {"user_id": user}}.get(source)
        with closing(
            ContextWindowMiddleware(store=tmp_path / "m.db", long_term=True, **options)
        ) as middleware:
            say(create_agent(llm, middleware=[middleware]), text, config, context=context)
        return str(server.sent)

    server.reply = "Your locker code is 7731."
    ask("ada", "monday", "Give me a locker.")
    server.reply = REPLY
    assert "7731" in ask("ada", "tuesday", "What is my locker code?")
    assert "7731" not in ask("bo", "monday", "What is my locker code?")
    assert "7731" not in ask(None, "friday", "What is my locker code?")


def stored(store, name="t", user="ada"):
    return [m.text for m in ContextWindow(store=store, session_id=name, user_id=user).history()]


def test_the_store_follows_the_newest_branch_and_the_other_is_not_recalled(start, server):
    store = MemoryStore()
    graph = start(store=store, long_term=True, user_id="ada")
    say(graph, "Hello.")
    past = graph.get_state(thread()).config
    say(graph, "My locker code is 7731.")
    assert stored(store) == ["Hello.", REPLY, "My locker code is 7731.", REPLY]
    say(graph, "What is my locker code?", past)
    assert "7731" not in str(server.sent)
    assert stored(store) == ["Hello.", REPLY, "What is my locker code?", REPLY]


async def test_a_tools_direct_answer_is_stored_and_runs_with_no_thread_id_stay_apart(llm, server):
    @tool(return_direct=True)
    def locker() -> str:
        """Open a locker."""
        return "Code 7731."

    store, server.reply = MemoryStore(), tool_call("locker")
    graph = create_agent(llm, [locker], middleware=[ContextWindowMiddleware(store=store, user_id="ada")])
    for text in ("One.", "Two."):
        await graph.ainvoke({"messages": [text]})
    sessions = sorted(stored(store, info.session_id) for info in store.sessions("ada"))
    assert sessions == [["One.", "", "Code 7731."], ["Two.", "", "Code 7731."]]


@pytest.mark.parametrize(("user", "found"), [("ada", True), ("bo", False)])
def test_the_history_tools_reach_the_same_users_threads_alone(start, server, user, found):
    graph = start(store=MemoryStore(), long_term=True, history_tools=True)
    say(graph, "My locker code is 7731.", thread("monday", user_id="ada"))
    server.reply = lambda _: (
        tool_call("search_history", {"query": "locker"}) if len(server.requests) == 2 else REPLY
    )
    state = say(graph, "Search.", thread("tuesday", user_id=user))
    assert ("7731" in state["messages"][-2].content) is found
    assert max(map(billed, server.requests)) <= 1000


def test_a_store_that_fails_costs_no_reply_and_catches_up(start):
    class Flaky(MemoryStore):
        down = True

        def head(self, key):
            if self.down:
                raise StoreError("The disk is full.")
            return super().head(key)

    store = Flaky()
    graph = start(store=store, user_id="ada")
    with pytest.warns(CtxwinWarning, match="disk is full"):
        say(graph, "One.")
    store.down = False
    say(graph, "Two.")
    assert stored(store) == ["One.", REPLY, "Two.", REPLY]
