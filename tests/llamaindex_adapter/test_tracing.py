"""Each request shows in LlamaIndex's instrumentation, and is the last prompt."""

import copy

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.chat_engine import ContextChatEngine, SimpleChatEngine
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.memory import Memory

from llamaindex_ctxwin import ContextWindowEvent, ContextWindowMemory, RecallBlock, fitted
from shared_core import Sessions
from shared_core.stores import MemoryStore
from tests.llamaindex_adapter.agents import AGENT_WARNINGS, TASK, client, contents, function_loop, shelf
from tests.llamaindex_adapter.talk import FACT, MODEL, QUESTION, billed, long_chat, user
from tests.llamaindex_adapter.test_engines import ask
from tests.llamaindex_adapter.test_whole_request import SHORTENED, WAYS, Shelves, set_up

pytestmark = AGENT_WARNINGS


@pytest.fixture
def events():
    found = []

    class Collector(BaseEventHandler):
        def handle(self, event, **_):
            if isinstance(event, ContextWindowEvent):
                found.append(event)

    handler, root = Collector(), get_dispatcher()
    root.add_event_handler(handler)
    yield found
    root.event_handlers = [other for other in root.event_handlers if other is not handler]


def ours(parts):
    return parts["memory"] if isinstance(parts["memory"], ContextWindowMemory) else parts["llm"]


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("under", ["memory", "fitted"])
async def test_a_request_is_one_event_and_the_last_prompt(under, how, server, events):
    told = []
    parts = set_up(under, server, 600, long_chat(), policy="tiered", on_event=told.append)
    assert ours(parts).last_prompt() is None
    await ask(SimpleChatEngine.from_defaults(**parts), how, QUESTION)

    (event,) = events
    assert event.span_id
    assert event.tokens == billed(server.sent) <= event.budget <= 600
    assert event.summarised[-1]["last"] > 100
    assert (event.recalled[0]["seq"], event.recalled[0]["score"] > 0) == (1, True)
    assert "locker" not in str([event.summarised, event.recalled, event.compaction])
    assert [[source._asdict() for source in e.recalled] for e in told if e.kind == "recall"] == [
        event.recalled
    ]
    prompt = ours(parts).last_prompt()
    assert [message.text for message in prompt.messages] == contents(server.requests[-1])
    assert "recalled" in prompt.explain()


@SHORTENED
@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize(("rows", "is_cut"), [(400, False), (1500, True)])
@pytest.mark.parametrize("under", ["memory", "fitted"])
async def test_the_last_event_counts_retrieved_text(under, rows, is_cut, how, server, events):
    parts = set_up(under, server, 800, long_chat())
    await ask(ContextChatEngine.from_defaults(Shelves(rows), **parts), how, QUESTION)
    event = events[-1]
    assert event.tokens == ours(parts).last_prompt().tokens == billed(server.sent)
    assert sum(event.shares.values()) == event.budget
    assert bool(event.shortened) == is_cut


async def test_each_step_of_an_agent_is_an_event(server, events):
    server.reply = function_loop(3)
    llm = fitted(client(server), max_tokens=600)
    await FunctionAgent(llm=llm, tools=[shelf]).run(TASK)
    assert len(events) == len(server.requests) == 4
    assert len(llm.last_prompt().messages) == len(server.sent)
    assert copy.deepcopy(llm).last_prompt() is None


async def test_an_agents_memory_has_a_last_prompt(server, events):
    server.reply = function_loop(1)
    memory = ContextWindowMemory(chat_history=long_chat(), token_limit=800, model=MODEL)
    await FunctionAgent(llm=client(server), tools=[shelf]).run(QUESTION, memory=memory)
    assert events[0].recalled[0]["seq"] == 1
    assert FACT in str([message.text for message in memory.last_prompt().messages])


async def test_a_recall_block_reports_what_it_quotes(events):
    memory = Memory.from_defaults(
        token_limit=600, token_flush_size=60, memory_blocks=[RecallBlock(max_tokens=200, model=MODEL)]
    )
    await memory.aput_messages(long_chat())
    await memory.aput(user(QUESTION))
    sent = await memory.aget()
    await memory.sql_store._async_engine.dispose()
    assert "quokka-7731" in str(sent)
    assert (events[-1].budget, events[-1].recalled[0]["seq"]) == (200, 1)


@pytest.mark.parametrize("under", ["memory", "fitted"])
def test_nothing_is_worked_out_when_nobody_listens(under, server, monkeypatch):
    ledgers = []
    monkeypatch.setattr("shared_core.prompt.Prompt.ledger", lambda prompt: ledgers.append(prompt) or [])
    SimpleChatEngine.from_defaults(**set_up(under, server, 600, long_chat())).chat(QUESTION)
    assert (len(server.requests), ledgers) == (1, [])


@pytest.mark.parametrize("how", ["forget", "reset", "set", "delete"])
def test_the_last_prompt_goes_with_what_is_deleted(how):
    store = MemoryStore()
    memory = ContextWindowMemory(chat_history=long_chat(), token_limit=600, model=MODEL, store=store)
    memory.get(QUESTION)
    memory.put(user(QUESTION))
    assert FACT in str([message.text for message in memory.last_prompt().messages])
    {
        "forget": lambda: memory.window.forget(1),
        "reset": memory.reset,
        "set": lambda: memory.set(memory.get_all()[2:]),
        "delete": lambda: Sessions(store).forget(memory.window.session_id),
    }[how]()
    assert memory.last_prompt() is None
