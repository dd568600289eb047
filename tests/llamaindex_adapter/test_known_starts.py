"""A new memory for each request, given the whole conversation so far."""

import gc
import weakref

import pytest
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import MockLLM

from llamaindex_ctxwin import ContextWindowMemory
from shared_core import LLMSummarizer
from tests.hosts.external.support import Summarizer
from tests.llamaindex_adapter.talk import MODEL, assistant, chat, long_chat, texts, user


@pytest.fixture
def scribe():
    return Summarizer()


def memory_of(scribe, history=None, **options):
    options = {"token_limit": 600, "model": MODEL, "summarizer": scribe.__call__, **options}
    return ContextWindowMemory(chat_history=history, **options)


def summary(memory):
    return memory.get()[0].content


def converse(memories):
    history = []
    for n, memory in enumerate(memories):
        engine = SimpleChatEngine.from_defaults(llm=MockLLM(max_tokens=20), memory=memory)
        reply = engine.chat(f"What happened on day {n}?", chat_history=list(history)).response
        history += [user(f"What happened on day {n}?"), assistant(reply)]
    assert texts(memory.get_all()) == texts(history)


@pytest.mark.parametrize("wrap", [lambda write: write, LLMSummarizer])
def test_new_memories_ask_the_summarizer_as_often_as_one_memory(scribe, wrap):
    alone = Summarizer()
    converse([memory_of(alone)] * 40)
    converse(memory_of(scribe, summarizer=wrap(scribe.__call__), on_event=lambda _: None) for _ in range(40))
    assert len(scribe.prompts) == len(alone.prompts) > 3


async def test_an_llm_is_asked_once_however_the_messages_are_put(llm, server):
    first = await ContextWindowMemory(token_limit=600, summarizer=llm, chat_history=long_chat()).aget()
    asked, memory = len(server.requests), ContextWindowMemory(token_limit=600, summarizer=llm)
    for message in long_chat():
        await memory.aput(message)
    assert await memory.aget() == first
    assert len(server.requests) == asked > 0


@pytest.mark.parametrize(
    "other",
    [
        {"user_id": "bob"},
        {"user_id": None},
        {"chat_store_key": "second"},
        {"token_limit": 650},
        {"policy": "summary"},
        {"system": "Be brief."},
        {"summarizer": lambda _: "Other notes."},
        {"history": [user("I am Bob."), *long_chat()[1:]]},
        {"history": [*long_chat()[:-1], assistant("No.")]},
        {"history": long_chat()[:-2]},
        {"history": [user(long_chat()[0].content, ctxwin={"created_at": "2020-01-01"}), *long_chat()[1:]]},
    ],
)
def test_another_user_conversation_or_setting_never_gets_the_summary(scribe, other):
    same = {"history": long_chat(), "user_id": "ann"}
    assert "Notes number 1." in summary(memory_of(scribe, **same))
    assert "Notes number 1." not in summary(memory_of(scribe, **{**same, **other}))
    assert "Notes number 1." in summary(memory_of(scribe, **same))


@pytest.mark.parametrize("delete", [lambda m: m.reset(), lambda m: m.window.forget(1)])
def test_a_deleted_summary_is_not_passed_on(scribe, delete):
    for _ in range(2):
        memory = memory_of(scribe, long_chat())
        assert "Notes number 1." in summary(memory)
    delete(memory)
    assert "Notes number 2." in summary(memory_of(scribe, long_chat()))


def test_old_conversations_are_let_go(scribe):
    history, stores = chat(6), []
    for n in range(260):
        memory = memory_of(scribe, history, token_limit=150, policy="summary", user_id=f"user {n}")
        memory.get()
        stores.append(weakref.ref(memory.window.store))
    gc.collect()
    assert [store() is not None for store in stores] == [False] * 4 + [True] * 256
