import copy
import gc
import json
import pickle

import pytest
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.storage.chat_store import SimpleChatStore
from llama_index.core.workflow import Context, JsonSerializer

from llamaindex_ctxwin import (
    ContextWindowMemory,
    CtxwinError,
    CtxwinWarning,
    HybridPolicy,
    InvalidOptionError,
)
from shared_core import ExtractiveSummarizer, MemoryStore
from tests.llamaindex_adapter.agents import AGENT_WARNINGS, client, contents
from tests.llamaindex_adapter.talk import MODEL, calling, chat, long_chat, result, texts, user

pytestmark = AGENT_WARNINGS
COPIES = {
    "string": lambda memory: ContextWindowMemory.from_string(memory.to_string()),
    "pickle": lambda memory: pickle.loads(pickle.dumps(memory)),
    "deepcopy": copy.deepcopy,
}


def memory_of(history=None, **options):
    return ContextWindowMemory(chat_history=history, token_limit=600, model=MODEL, **options)


def elsewhere(memory):
    """What another process would read: it knows none of this one's tickets."""
    return {**json.loads(memory.to_string()), "ticket": "unknown"}


@pytest.mark.parametrize("workflow", [False, True])
@pytest.mark.parametrize("through_json", [False, True])
async def test_a_reused_context_goes_on_with_the_users_memory(server, through_json, workflow):
    agent, memory = FunctionAgent(llm=client(server)), memory_of()
    agent = AgentWorkflow([agent]) if workflow else agent
    ctx = Context(agent)
    await agent.run("one", ctx=ctx, memory=memory)
    for text in ("two", "three"):
        if through_json:
            data = json.dumps(ctx.to_dict(serializer=JsonSerializer()))
            ctx = Context.from_dict(agent, json.loads(data), serializer=JsonSerializer())
        await agent.run(text, ctx=ctx)
    assert contents(server.requests[-1])[::2] == texts(memory.get_all())[::2] == ["one", "two", "three"]


async def test_two_contexts_from_one_save_do_not_see_each_other(server):
    agent, memory = FunctionAgent(llm=client(server)), memory_of()
    ctx = Context(agent)
    await agent.run("one", ctx=ctx, memory=memory)
    data = ctx.to_dict(serializer=JsonSerializer())
    forks = {name: Context.from_dict(agent, data, serializer=JsonSerializer()) for name in ("ann", "bob")}
    for name, fork in forks.items():
        await agent.run(name, ctx=fork)
        assert contents(server.requests[-1])[::2] == ["one", name]


@pytest.mark.parametrize("how", COPIES)
def test_a_copy_has_the_log_the_checkpoints_and_the_summarizer(how):
    calls = []
    history = [*long_chat(), user("Look."), calling("a"), result("a", "seen")]
    memory = memory_of(history, summarizer=lambda prompt: calls.append(prompt) or "Beds.", user_id="ann")
    window, paid = memory.get(), len(calls)
    clone = COPIES[how](memory)
    assert (clone.get(), clone.get_all(), len(calls)) == (window, history, paid)
    assert clone.window.compactions() == memory.window.compactions()
    clone.put_messages(chat(40))
    clone.get()
    assert len(calls) > paid
    assert memory.get_all() == clone.chat_store.get_messages(clone.chat_store_key)[:-80] == history


def test_an_older_save_is_the_conversation_as_it_was():
    memory = memory_of(chat(1))
    data = memory.to_dict()
    memory.put(user("later"))
    assert ContextWindowMemory.from_dict(data).get_all() == chat(1)


def test_live_objects_outlast_the_original():
    data = memory_of(long_chat(), summarizer=lambda prompt: "Only beds.").to_dict()
    gc.collect()
    assert "Only beds." in ContextWindowMemory.from_dict(data).get()[0].content


def test_our_own_classes_are_plain_data():
    policy = HybridPolicy(trigger=0.7, keep_messages=4)
    memory = memory_of(
        long_chat(), policy=policy, summarizer=ExtractiveSummarizer(0.3), tool_results={"*": 50}
    )
    clone = ContextWindowMemory.from_dict(elsewhere(memory))
    assert (clone.window.policy, clone.token_limit, clone.get()) == (policy, 600, memory.get())


def test_a_key_is_not_written_and_another_process_is_told(server):
    memory = memory_of(long_chat(), summarizer=client(server, key="sk-secret"))
    assert b"sk-secret" not in pickle.dumps(memory) + memory.to_string().encode()
    with pytest.warns(CtxwinWarning, match="summarizer="):
        assert ContextWindowMemory.from_dict(elsewhere(memory)).get_all() == long_chat()
    clone = ContextWindowMemory.from_dict(elsewhere(memory), summarizer=client(server), token_limit=500)
    assert "Noted, thank you." in clone.get()[0].content
    assert clone.token_limit == 500


def test_a_stored_session_is_written_by_reference(tmp_path):
    memory = memory_of(chat(1), store=tmp_path / "chat.db")
    saves = [elsewhere(memory), memory.to_dict()]
    memory.put(user("later"))
    memory.window.close()
    assert "garden" not in json.dumps(saves)
    for data in saves:
        clone = ContextWindowMemory.from_dict(data)
        assert clone.get_all() == [*chat(1), user("later")]
        clone.window.close()
    (tmp_path / "chat.db").unlink()
    with pytest.warns(CtxwinWarning, match="store=.*CONVERSATION"):
        ContextWindowMemory.from_dict(saves[0])
    assert not (tmp_path / "chat.db").exists()


def test_a_session_forgotten_in_a_shared_store_does_not_come_back():
    memory = memory_of(chat(1), store=MemoryStore())
    saved, far = memory.to_string(), elsewhere(memory)
    memory.window.clear(compactions=True)
    assert ContextWindowMemory.from_string(saved).get_all() == []
    assert ContextWindowMemory.from_dict(far).get_all() == chat(1)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ({"version": 2}, "Upgrade"),
        ({"version": None}, "not a saved"),
        ({"live": 3}, "damaged"),
        ({"options": {"policy": {"pathlib.Path": {}}}}, "policy"),
        ({"options": {"policy": {"HybridPolicy": {"colour": 1}}}}, "policy"),
        ({"options": {"store": "other.db"}}, "damaged"),
        ({"session": "{}"}, "not a ctxwin export"),
    ],
)
def test_damaged_data_is_refused(damage, words):
    with pytest.raises(CtxwinError, match=words):
        ContextWindowMemory.from_dict({**elsewhere(memory_of(chat(1))), **damage})


def test_text_that_is_no_json_is_refused():
    with pytest.raises(InvalidOptionError, match="to_string"):
        ContextWindowMemory.from_string("hello")


def test_a_chat_store_stays_the_conversations_home():
    chat_store = SimpleChatStore(store={"ann": chat(1)})
    memory = memory_of(chat_store=chat_store, chat_store_key="ann")
    for text, make in COPIES.items():
        make(memory).put(user(text))
    assert memory.get_all() == chat_store.get_messages("ann") == [*chat(1), *map(user, COPIES)]
    with pytest.warns(CtxwinWarning, match="chat_store="):
        assert ContextWindowMemory.from_dict(elsewhere(memory)).get_all() == memory.get_all()
    other = SimpleChatStore(store={"ann": chat(2)})
    assert ContextWindowMemory.from_dict(elsewhere(memory), chat_store=other).get_all() == chat(2)


def test_closing_the_window_closes_the_store_beside_a_chat_store(tmp_path):
    memory = memory_of(chat(1), chat_store=SimpleChatStore(), store=tmp_path / "own.db")
    assert (tmp_path / "own.db-wal").exists()
    memory.window.close()
    assert not (tmp_path / "own.db-wal").exists()


def test_a_database_url_is_not_written(postgres):
    memory = memory_of(chat(1), store=postgres.url_with_password(), chat_store_key="saved-by-reference")
    with memory.window:
        assert postgres.password not in memory.to_string()
        with pytest.warns(CtxwinWarning, match="store=.*CONVERSATION"):
            ContextWindowMemory.from_dict(elsewhere(memory))
        for clone in (
            COPIES["pickle"](memory),
            ContextWindowMemory.from_dict(elsewhere(memory), store=postgres.url()),
        ):
            with clone.window:
                assert clone.get_all() == chat(1)
        memory.window.clear(compactions=True)
