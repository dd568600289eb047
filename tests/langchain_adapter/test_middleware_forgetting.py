from datetime import datetime, timedelta, timezone

import pytest
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage

from langchain_ctxwin import ContextWindowHistory, fit_messages
from shared_core import ContextWindow, NotesFolder, Sessions
from shared_core.stores import MemoryStore
from tests.langchain_adapter.support import REPLY, calling
from tests.versions import MIDDLEWARE, needs

pytestmark = needs(MIDDLEWARE)

THREAD = {"configurable": {"thread_id": "t", "user_id": "ada"}}
COUPON = "My coupon is MAPLE-5521."
RULES = {"ttl_rules": {"promotion": "24h"}, "intent_keywords": {"promotion": ["coupon"]}}
SECRET = HumanMessage("Deploy it. Remember that the vault path is /srv/ada/K7731.", id="secret")


def plan():
    steps = [
        (HumanMessage(f"Deploy step {n} of the long plan please"), AIMessage("Done.")) for n in range(70)
    ]
    return [message for step in steps for message in step]


def noted(folder):
    return "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*.md"))


@pytest.fixture
def now():
    return [datetime(2026, 3, 1, tzinfo=timezone.utc)]


@pytest.fixture(params=["one process", "restarts"])
def agent(request, llm, now):
    """Gives the agent for a run: always the same one, or one that shares only the checkpointer."""
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver

    from langchain_ctxwin import ContextWindowMiddleware

    saver, made = InMemorySaver(), []

    def agent(**options):
        if not made or request.param == "restarts":
            memory = ContextWindowMiddleware(max_tokens=1000, clock=lambda: now[0], **options)
            made.append((memory, create_agent(llm, middleware=[memory], checkpointer=saver)))
        return made[-1][1]

    yield agent
    for memory, _ in made:
        memory.close()


@pytest.fixture
def say(agent):
    return lambda *messages, at=THREAD, rules=RULES: agent(rules=rules).invoke({"messages": [*messages]}, at)


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("place", [0, 140])
def test_a_removed_message_leaves_the_notes_and_the_next_request(agent, server, tmp_path, stored, place):
    options = {"policy": "task", "notes": tmp_path, "store": str(tmp_path / "s.db") if stored else None}
    messages = plan()
    messages[place:place] = [SECRET, AIMessage("Noted.")]
    agent(**options).invoke({"messages": [*messages, "Go."]}, THREAD)
    agent(**options).invoke({"messages": ["Go on."]}, THREAD)
    assert "K7731" in noted(tmp_path)
    agent(**options).invoke({"messages": [RemoveMessage(id="secret"), "What is the vault path?"]}, THREAD)
    assert "K7731" not in str(server.sent) + noted(tmp_path)


def test_fit_messages_reads_the_notes_and_writes_none(tmp_path, now):
    NotesFolder(tmp_path).write_summary("- The vault port is 8443.", session_id="earlier", now=now[0])
    before, fit = noted(tmp_path), fit_messages(policy="task", notes=tmp_path, max_tokens=1000)
    fit.invoke([SECRET, AIMessage("Noted."), *plan(), "Go."])
    sent = str(fit.invoke([*plan(), "What are the vault path and port?"]))
    assert "8443" in sent
    assert "K7731" not in sent
    assert noted(tmp_path) == before


@pytest.mark.parametrize("edit", [[], [RemoveMessage(id="first")], [HumanMessage("Hi.", id="first")]])
def test_a_message_expires_a_day_after_it_was_first_seen(say, server, now, edit):
    say(HumanMessage("Hello.", id="first"))
    say(COUPON)
    now[0] += timedelta(hours=13)
    say(*edit, "Any news?")
    assert COUPON in str(server.sent)
    now[0] += timedelta(hours=13)
    say("And today?")
    assert COUPON not in str(server.sent)


def test_a_reply_is_dated_when_it_is_made(say, server, now):
    rules = {**RULES, "intent_keywords": {"promotion": [REPLY.rstrip(".")]}}
    say("Hello.", rules=rules)
    now[0] += timedelta(days=30)
    say("Any news?", rules=rules)
    assert REPLY not in str(server.sent)


def test_a_repeated_message_has_a_time_of_its_own(say, server, now):
    say(HumanMessage(COUPON, id="old"))
    now[0] += timedelta(days=30)
    say(COUPON)
    for change in ([], [RemoveMessage(id="old")]):
        say(*change, "Any news?")
        assert str(server.sent).count(COUPON) == 1


def test_a_fork_has_the_times_of_its_own_past(agent, say, server, now):
    say("My first coupon is OAK-1100.")
    past = agent(rules=RULES).get_state(THREAD).config
    say(COUPON)
    now[0] += timedelta(days=30)
    say(COUPON, at={"configurable": {**THREAD["configurable"], **past["configurable"]}})
    say("Any news?")
    assert COUPON in str(server.sent)
    assert "OAK-1100" not in str(server.sent)


def test_rules_without_expiries_add_nothing_to_the_state(agent):
    graph = agent(rules={"protected_terms": ["coupon"]})
    assert "ctxwin_bookmark" not in str(list(graph.stream({"messages": [COUPON]}, THREAD)))


@pytest.mark.parametrize("route", ["Sessions.forget", "clear", "forget", "rewind", "the state", "the reply"])
def test_a_sub_agents_session_goes_with_what_it_was_given(route):
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.tools import tool
    from langgraph.checkpoint.memory import InMemorySaver

    from langchain_ctxwin import ContextWindowMiddleware

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

    store = MemoryStore()
    memory = ContextWindowMiddleware(model="gpt-4o", max_tokens=1000, store=store, long_term=True)
    inner = create_agent(Scripted(messages=iter(["Found."])), middleware=[memory])

    @tool
    def look(task: str) -> str:
        """Hands a task to another agent."""
        return inner.invoke({"messages": [task]})["messages"][-1].text

    script = iter([calling("c", task=SECRET.content), "Done.", "Hello."])
    outer = create_agent(Scripted(messages=script), [look], middleware=[memory], checkpointer=InMemorySaver())
    said = outer.invoke({"messages": [SECRET]}, THREAD)["messages"]
    thread = ContextWindow(model="gpt-4o", store=store, session_id="t", user_id="ada", long_term=True)
    thread.for_session("t/mine", "ada").add({"role": "user", "content": "Another conversation."})
    assert [info.session_id for info in store.sessions()] == ["t", "t/mine", "t/tools"]
    {
        "Sessions.forget": lambda: Sessions(store).forget("t", "ada"),
        "clear": thread.clear,
        "forget": lambda: thread.forget(1, 2),
        "rewind": thread.rewind,
        "the state": lambda: outer.invoke(
            {"messages": [*(RemoveMessage(m.id) for m in said), "Hi."]}, THREAD
        ),
        "the reply": lambda: thread.forget(4),
    }[route]()
    left = {info.session_id for info in store.sessions()} - {"t"}
    assert left == ({"t/mine", "t/tools"} if route == "the reply" else {"t/mine"})
    assert bool(thread.search("vault path")) == (route == "the reply")


@pytest.mark.filterwarnings("ignore:The class `InMemoryChatMessageHistory` was deprecated")
def test_a_message_taken_out_of_the_users_own_history_leaves_the_notes(tmp_path):
    own = InMemoryChatMessageHistory(messages=[SECRET, AIMessage("Noted."), *plan()])
    subject = ContextWindowHistory(model="gpt-4o", max_tokens=600, store=own, notes=tmp_path).window
    subject.build()
    assert "K7731" in noted(tmp_path)
    del own.messages[0]
    assert "K7731" not in repr(subject.build().to_openai()) + noted(tmp_path)
