"""What a program that was written for LlamaIndex's own classes does with ours."""

import copy
import json
import pickle

import pytest
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.storage.chat_store import SimpleChatStore
from llama_index.core.workflow import Context

from llamaindex_ctxwin import (
    ContextWindowMemory,
    CtxwinWarning,
    InvalidMessageError,
    InvalidOptionError,
    fitted,
)
from tests.llamaindex_adapter.agents import AGENT_WARNINGS, contents
from tests.llamaindex_adapter.talk import MODEL, assistant, calling, chat, long_chat, result, texts, user

pytestmark = AGENT_WARNINGS

HI = {"role": "user", "content": "Hi"}


def buffer(store, key="ann", kind="SimpleChatStore"):
    chat_store = {"store": store, "class_name": kind}
    return {
        "chat_store": chat_store,
        "chat_store_key": key,
        "token_limit": 1000,
        "class_name": "ChatMemoryBuffer",
    }


def test_a_fitted_llm_has_the_wrapped_ones_attributes(llm, server):
    wrapped = fitted(llm, max_tokens=500)
    assert (wrapped.model, wrapped.temperature) == ("gpt-4o", llm.temperature)
    assert not hasattr(wrapped, "colour")
    wrapped.temperature, wrapped.system_prompt = 0.75, "Be brief."
    assert wrapped.system_prompt == llm.system_prompt == "Be brief."
    for each in (wrapped.model_copy(update={"temperature": 0.25}), wrapped, copy.copy(wrapped)):
        each.chat([user("Hi")])
    assert [request["temperature"] for request in server.requests] == [0.25, 0.75, 0.75]


@pytest.mark.parametrize(
    "call",
    [
        ToolSelection(tool_id="c1", tool_name="add", tool_kwargs={"a": 1}),
        {"tool_id": "c1", "tool_name": "add", "tool_kwargs": {"a": 1}},
        {"tool_call_id": "c1", "tool_name": "add", "tool_kwargs": '{"a": 1}'},
        {"id": "c1", "name": "add", "parameters": {"a": 1}},
    ],
)
def test_a_call_in_llamaindexs_own_shape_is_stored_and_comes_back_as_it_was(call, tmp_path):
    history = [user("Add."), ChatMessage(role="assistant", additional_kwargs={"tool_calls": [call]})]
    history.append(result("c1", "1"))
    with ContextWindowMemory(chat_history=history, store=tmp_path / "chat.db").window as window:
        [stored] = window.history()[1].tool_calls
    assert (stored.id, stored.name, json.loads(stored.arguments)) == ("c1", "add", {"a": 1})
    memory = ContextWindowMemory(store=tmp_path / "chat.db")
    assert memory.get() == memory.get_all() == history
    memory.window.close()


@pytest.mark.parametrize(
    "data",
    [
        buffer({"ann": [HI]}),
        buffer({"ann": [{"role": "user", "blocks": [{"block_type": "text", "text": "Hi"}]}], "bob": []}),
        {**buffer({"ann": [HI]}), "class_name": "ChatSummaryMemoryBuffer", "count_initial_tokens": False},
        {"chat_history": [HI], "chat_store_key": "ann", "token_limit": 1000},
    ],
)
def test_a_saved_chat_memory_buffer_loads(data):
    text = json.dumps(data)
    for memory in (ContextWindowMemory.from_dict(data), ContextWindowMemory.from_string(text)):
        again = ContextWindowMemory.from_string(memory.to_string())
        assert (again.get(), again.chat_store_key, again.token_limit) == ([user("Hi")], "ann", 1000)
    assert json.dumps(data) == text


def test_keywords_choose_among_a_saved_buffers_conversations():
    data = buffer({"ann": [HI], "bob": [{**HI, "content": "Yo"}]})
    with pytest.warns(CtxwinWarning, match="1 more conversation"):
        memory = ContextWindowMemory.from_dict(data, chat_store_key="bob", token_limit=500)
    assert (texts(memory.get()), memory.token_limit) == (["Yo"], 500)


def test_a_saved_buffer_never_overwrites_a_stored_session():
    store = SimpleChatStore()
    ContextWindowMemory.from_dict(buffer({"ann": [HI]}), chat_store=store).put(assistant("Hello"))
    for data in (buffer({"ann": [HI]}), buffer(None, kind="RedisChatStore")):
        assert texts(ContextWindowMemory.from_dict(data, chat_store=store).get()) == ["Hi", "Hello"]
    with pytest.warns(CtxwinWarning, match="not loaded"):
        ContextWindowMemory.from_dict(buffer({"ann": [HI, HI]}), chat_store=store)
    assert texts(store.get_messages("ann")) == ["Hi", "Hello"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (buffer({}, kind="RedisChatStore"), "RedisChatStore. Give that as chat_store="),
        (buffer([HI]), "damaged"),
        (buffer({}, key=["ann"]), "chat_store_key"),
        (buffer({"ann": "Hi"}), "must be a list"),
        (buffer({"ann": [HI, {"role": "cook"}]}), r"messages\[1\]"),
        ({**buffer({}), "token_limit": "many"}, "whole number"),
    ],
)
def test_a_saved_buffer_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises((InvalidOptionError, InvalidMessageError), match=cause):
        ContextWindowMemory.from_dict(data)


@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid"])
@pytest.mark.parametrize("words", [3, 150, 400])
def test_the_last_messages_of_a_window_replace_the_log_whatever_their_size(policy, words):
    history = [m for n in range(10) for m in (user(f"Day {n}?"), assistant("word " * words))]
    memory = ContextWindowMemory(token_limit=1000, model=MODEL, policy=policy, chat_history=history)
    last = memory.get()[-4:]
    memory.set(last)
    assert memory.get_all() == last
    assert last[-2:] == history[-2:]


@pytest.mark.parametrize("part", [lambda w: w[2:], lambda w: w[2:-2], lambda w: [*w[-12:], user("New")]])
def test_any_part_of_a_window_replaces_the_log(part):
    memory = ContextWindowMemory(token_limit=600, model=MODEL, policy="buffer", chat_history=long_chat())
    kept = part(memory.get())
    memory.set(kept)
    assert memory.get_all() == kept


def test_a_window_without_its_system_prompt_still_stands_for_the_log():
    memory = ContextWindowMemory(token_limit=600, model=MODEL, system="Be brief.", chat_history=long_chat())
    memory.set([*memory.get()[1:], *chat(1, 70)])
    assert memory.get_all() == [*long_chat(), *chat(1, 70)]
    assert type(pickle.loads(pickle.dumps(memory.get()))) is list


def test_a_fitted_llm_holds_on_to_a_windows_pins_and_to_nothing_else(llm, server):
    history = [user("Never ship on Sundays.", ctxwin={"pinned": True}), assistant("No."), *chat(30)]
    window = ContextWindowMemory(token_limit=4000, chat_history=history).get()
    fitted(llm, max_tokens=200, policy="buffer").chat([*window, user("And now?")])
    sent = [message["content"] for message in server.requests[0]["messages"]]
    assert sent[0] == "Never ship on Sundays."
    assert [text for text in texts(chat(20)) if text in sent] == []


def test_the_start_of_the_log_keeps_its_pins_when_the_end_of_a_window_is_set_after_it():
    history = [user("Never ship on Sundays.", ctxwin={"pinned": True}), assistant("No."), *chat(5)]
    memory = ContextWindowMemory(chat_history=history)
    memory.set(memory.get_all()[:2] + memory.get()[-2:])
    assert [message.pinned for message in memory.window.history()] == [True, False, False, False]


@pytest.mark.parametrize("host", [lambda agent: agent, lambda agent: AgentWorkflow([agent])])
@pytest.mark.parametrize(
    "second",
    [
        lambda first: first,
        lambda _: ContextWindowMemory(user_id="bob"),
        lambda _: ContextWindowMemory(chat_store_key="other"),
        lambda _: ContextWindowMemory(chat_store=SimpleChatStore()),
        lambda _: ContextWindowMemory(chat_history=chat(1)),
        lambda _: ChatMemoryBuffer.from_defaults(),
    ],
)
async def test_the_memory_given_to_a_run_takes_the_place_of_the_contexts(llm, server, host, second):
    agent, first = host(FunctionAgent(llm=llm)), ContextWindowMemory()
    ctx = Context(agent)
    await agent.run("I am Ann.", ctx=ctx, memory=first)
    memory = second(first)
    before = texts(memory.get_all())
    await agent.run("Who am I?", ctx=ctx, memory=memory)
    assert contents(server.requests[-1]) == texts(memory.get_all())[:-1] == [*before, "Who am I?"]
    assert len(first.get_all()) == (4 if memory is first else 2)


async def test_a_blank_memory_does_not_wipe_a_restored_contexts_conversation(llm, server):
    agent = FunctionAgent(llm=llm)
    ctx = Context(agent)
    await agent.run("I am Ann.", ctx=ctx, memory=ContextWindowMemory())
    await agent.run("Who am I?", ctx=Context.from_dict(agent, ctx.to_dict()), memory=ContextWindowMemory())
    assert contents(server.requests[-1])[0] == "I am Ann."


def test_too_many_initial_tokens_raise_what_chat_memory_buffer_raises():
    errors = []
    for kind in (ChatMemoryBuffer, ContextWindowMemory):
        with pytest.raises(ValueError, match="token count") as caught:
            kind.from_defaults(token_limit=500).get(initial_token_count=501)
        errors.append(str(caught.value))
    assert errors[0] == errors[1]


def test_pydantics_dumps_hold_the_conversation():
    memory = ContextWindowMemory(chat_history=chat(2), token_limit=900)
    for data in (memory.dict(), memory.model_dump(), json.loads(memory.model_dump_json(indent=1))):
        assert data["token_limit"] == 900
        assert ContextWindowMemory.from_string(json.dumps(data)).get_all() == chat(2)
    assert "session" not in memory.model_dump(include={"token_limit"})


def simple_chat_store_saves():
    try:
        return bool(SimpleChatStore(store={"ann": chat(1)}).json())
    except ValueError:
        return False


needs_saving = pytest.mark.skipif(not simple_chat_store_saves(), reason="It fails with this pydantic.")


@needs_saving
@pytest.mark.parametrize("others", [{}, {"bob": chat(1)}])
def test_a_memorys_chat_store_is_saved_as_a_simple_chat_store(others, tmp_path):
    given = SimpleChatStore(store=others) if others else None
    memory = ContextWindowMemory(chat_history=chat(2), chat_store=given, chat_store_key="ann")
    path = str(tmp_path / "chats.json")
    memory.chat_store.persist(persist_path=path)
    for saved in (
        SimpleChatStore.from_persist_path(path),
        SimpleChatStore.from_json(memory.chat_store.json()),
    ):
        assert {key: texts(chats) for key, chats in saved.store.items()} == {
            key: texts(chats) for key, chats in {**others, "ann": chat(2)}.items()
        }


@needs_saving
def test_what_chat_memory_buffer_really_writes_loads():
    history = [user("Look."), calling("c1"), result("c1", "A shed."), assistant("A shed.")]
    saved = ChatMemoryBuffer.from_defaults(chat_history=history, token_limit=900).to_string()
    assert ContextWindowMemory.from_string(saved).get_all() == ChatMemoryBuffer.from_string(saved).get_all()
