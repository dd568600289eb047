"""The second promise: what 424c18c stored opens whole. These check facts, never wording or scores."""

import json
import sqlite3
from contextlib import closing

import pytest
from langchain_core.messages import messages_from_dict
from langchain_openai import ChatOpenAI
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.workflow import Context
from llama_index.llms.openai import OpenAI

from llamaindex_ctxwin import ContextWindowMemory
from shared_core import ContextWindow, Message, NotesFolder, Sessions
from tests import versions
from tests.mock_openai import MockOpenAI
from tests.promises import samples
from tests.promises.samples import BOOKING, NOTE, USERS, user


@pytest.fixture(params=["sqlite", "postgres", "export"])
def store(request, folder):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").url(request.getfixturevalue("database"))
    if request.param == "sqlite":
        return folder / "chat.db"
    with Sessions(folder / "restored.db") as sessions:
        sessions.restore(folder / "export.jsonl")
    return folder / "restored.db"


class Model:
    """A summarizing model that does not know the stored note."""

    def __init__(self):
        self.prompts = []

    def summarize(self, prompt):
        self.prompts.append(prompt)
        return "Nothing new."


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def session(store, model):
    return lambda name, **more: ContextWindow(store=store, **samples.options(name, model.summarize) | more)


def sent(window, question="Anything else?"):
    prompt = window.build([user(question)])
    assert prompt.tokens <= prompt.budget
    return "\n".join(message.text for message in prompt.messages)


def written(name):
    """The session's messages by number, less the one that was forgotten."""
    numbered = enumerate(samples.conversation(name), 1)
    return {seq: message for seq, message in numbered if message["content"] != samples.FORGOTTEN}


def fields(message):
    return message.to_openai(), message.id, message.created_at, message.pinned, message.metadata


def test_the_file_has_rows_in_every_table(folder):
    with closing(sqlite3.connect(folder / "chat.db")) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        assert len(tables) == 10
        assert [table for table in tables if not db.execute(f"SELECT 1 FROM {table}").fetchall()] == []


def test_every_session_is_listed_under_its_user(store):
    expected = {(owner, name): len(written(name)) for name, owner in USERS.items()}
    expected["ada", "carried"] = 3  # Its own two, and its parent's pin.
    with Sessions(store) as sessions:
        assert {(info.user_id, info.session_id): info.messages for info in sessions.list()} == expected


def test_each_history_is_what_was_written(session):
    for name in USERS:
        with session(name) as window:
            expected = {seq: fields(Message.from_openai(data)) for seq, data in written(name).items()}
            assert {message.seq: fields(message) for message in window.history()} == expected, name


def test_search_finds_old_messages_and_not_the_forgotten_one(session):
    for name in USERS:
        with session(name, embeddings=None) as window:
            for query, seq in [("ferry booking", 1), (BOOKING, 1), ("荔枝", 7), ("quinces", 9)]:
                assert seq in [hit.message.seq for hit in window.search(query, 3)], (name, query)
            assert "marzipan" not in str([hit.message.text for hit in window.search("marzipan")])


def test_search_reaches_every_part_of_a_long_session(session):
    with session("long") as window:
        found = {hit.message.seq for hit in window.search("radishes", 1000)}
    assert found >= {seq for seq, data in written("long").items() if "radishes" in str(data["content"])}


@pytest.mark.parametrize("store", ["sqlite", "postgres"], indirect=True)  # An export holds no vectors.
def test_stored_vectors_are_used_and_not_made_again(session):
    embeddings = samples.Embeddings()
    with session("vectors", embeddings=embeddings) as window:
        assert 1 in [hit.message.seq for hit in window.search("boat", 3)]
    assert BOOKING not in str(embeddings.documents)


def test_each_session_resumes_from_its_last_compaction(session, model):
    for name in USERS:
        with session(name) as window:
            before = window.compactions()
            text = sent(window, "And the tulip?" if name == "task" else "Anything else?")
            assert before and window.compactions() == before, name
            assert samples.PINNED in text and "marzipan" not in text, name
            assert (BOOKING in text) == (name != "buffer"), name
            assert (NOTE in text) == (name in ("function", "llm", "task")), name
            assert samples.PROTECTED in text or name != "rules"
    assert model.prompts == []


def test_an_offer_in_a_stored_summary_still_expires(session):
    with session("rules") as window:
        assert "SPRING-2040" in sent(window)
    with session("rules", clock=lambda: samples.START.replace(month=4)) as window:
        assert "SPRING-2040" not in sent(window) and BOOKING in sent(window)


def test_the_prompt_before_an_old_compaction_can_be_shown(session):
    with session("long") as window:
        compactions = window.compactions()
        early, last = (str(window.prompt_at(compactions[n]).to_openai()) for n in (3, -1))
        assert BOOKING in early and "day 259" not in early and "day 259" in last
        assert window.topics()[-1].first == 1


def test_tasks_keep_their_ids_and_stay_apart(session):
    with session("task") as window:
        assert window.task() == "BOAT-20260301-002"
        assert "RD-918" in sent(window) and "TB-204" not in sent(window)
        assert "TB-204" in sent(window, "And the tulip?")


def test_more_turns_can_be_added_and_compacted(session, model):
    more = [user("My parking bay is PB-3190."), *samples.small_talk(20, first=300)]
    for name in USERS:
        with session(name) as window:
            last = window.history()[-1].seq
            assert window.add_many(more)[0].seq == last + 1
            assert window.compact(), name
        with session(name) as window:
            assert len(window.history()) == len(written(name)) + len(more)
            assert {1, last + 1} <= {hit.message.seq for hit in window.search("ferry parking")}, name
            assert BOOKING in sent(window) or name in ("buffer", "task"), name
    assert NOTE in model.prompts[0]


def test_a_retried_message_is_known_by_its_id(session):
    with session("long") as window:
        assert window.add(samples.conversation("long")[0]).seq == 1
        assert len(window.history()) == len(written("long"))


def test_a_forgotten_message_leaves_the_log_the_index_and_the_summary(session):
    for name in USERS:
        with session(name, long_term=False) as window:
            window.forget(1)
            assert [message.seq for message in window.history()] == list(written(name))[1:]
            assert BOOKING not in str([hit.message.text for hit in window.search(f"ferry {BOOKING}")])
            text = sent(window, "Which ferry booking was for the tulip?")
            assert BOOKING not in text and NOTE not in text, name


def test_a_carried_session_has_its_parents_summary_until_that_is_forgotten(session, model):
    with session("llm") as parent:
        carried = parent.for_session("carried", "ada")
        assert NOTE in sent(carried) and BOOKING in sent(carried)
        assert model.prompts == []
        parent.forget(1)
        assert BOOKING not in sent(carried)


def test_forgetting_a_user_leaves_the_others(store):
    with Sessions(store) as sessions:
        assert sessions.forget_user("ada") == 5
        assert {info.session_id for info in sessions.list()} == {n for n in USERS if USERS[n] != "ada"}


def test_the_notes_folder_is_read(folder):
    notes = NotesFolder(folder / "notes", "cy")
    assert "DEPLOY" in notes.task_types() and notes.rules()
    with ContextWindow(**samples.options("task"), notes=folder / "notes") as window:
        text = sent(window, "And the tulip?")
    assert all(fact in text for fact in ("AL-36", "15 cm", "ochre", "TB-204", NOTE))


def test_a_sessions_summaries_can_be_deleted_from_the_notes_folder(folder):
    with Sessions(folder / "chat.db", notes=folder / "notes") as sessions:
        sessions.forget("task", "cy")
    left = "".join(path.read_text(encoding="utf-8") for path in (folder / "notes").rglob("*.md"))
    assert "TB-204" not in left and "ochre" in left and "AL-36" in left


def as_written(memory):
    return [{"role": chat.role.value, "content": chat.content} for chat in memory.get_all()]


def test_a_snapshot_gives_back_the_memory_with_its_options(folder):
    memory = ContextWindowMemory.from_string((folder / "memory.json").read_text())
    assert as_written(memory) == samples.chat()
    assert (memory.token_limit, memory.window.policy.name) == (1200, "summary")
    assert BOOKING in str(memory.get()) and len(memory.window.compactions()) == 1

    memory.put_messages([ChatMessage(**message) for message in samples.small_talk(30, first=300)])
    assert BOOKING in str(memory.get()) and len(memory.get()) <= 9
    assert memory.window.search("ferry")[0].message.seq == 1
    memory.window.forget(1)
    assert BOOKING not in str(memory.get())


def test_a_snapshot_keeps_the_summary_that_a_model_wrote(folder, model):
    saved = json.loads((folder / "memory_with_model.json").read_text())
    memory = ContextWindowMemory.from_dict(saved, summarizer=model.summarize)
    assert as_written(memory) == samples.chat()
    assert NOTE in str(memory.get()) and model.prompts == []


@versions.needs("llama-index-workflows>=2.26")  # The rest of the file is in that package's format.
@pytest.mark.filterwarnings("ignore::pydantic.warnings.PydanticDeprecationWarning")
async def test_an_agent_goes_on_from_a_saved_context(folder):
    with MockOpenAI() as api:
        llm = OpenAI("gpt-4o", api_base=api.url, api_key="none", reuse_client=False)
        agent = FunctionAgent(llm=llm, streaming=False)
        context = Context.from_dict(agent, json.loads((folder / "context.json").read_text()))
        await agent.run("One more thing.", ctx=context)
    history = as_written(await context.store.get("memory"))
    assert history[:-4] == samples.chat() and history[-2] == user("One more thing.")
    assert BOOKING in str(api.sent) and len(api.sent) < len(samples.chat())


@versions.needs(versions.MIDDLEWARE)
@pytest.mark.parametrize("name", ["plain", "full"])
@pytest.mark.parametrize("edited", [False, True])
def test_a_bookmark_gives_its_summary_unless_the_thread_was_edited(folder, model, name, edited):
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver

    from langchain_ctxwin import ContextWindowMiddleware

    thread = json.loads((folder / "threads.json").read_text())[name]
    messages = messages_from_dict(thread["messages"])[2 if edited else 0 :]
    middleware = ContextWindowMiddleware(**samples.thread_options(name, model.summarize, folder / "notes"))
    config = {"configurable": {"thread_id": name}}
    with MockOpenAI() as api:
        llm = ChatOpenAI(model="gpt-4o", base_url=api.url, api_key="none")
        agent = create_agent(llm, middleware=[middleware], checkpointer=InMemorySaver())
        agent.update_state(config, {"messages": messages, "ctxwin_bookmark": thread["bookmark"]}, "model")
        state = agent.invoke({"messages": ["One more thing."]}, config)
    assert state["messages"][:-2] == messages
    assert (NOTE in str(api.sent), BOOKING in str(api.sent), not model.prompts) == (not edited,) * 3
