"""What engines and agents add to a window is counted, with no option set."""

import copy
import itertools

import pytest
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.callbacks import CallbackManager, TokenCountingHandler
from llama_index.core.chat_engine import CondensePlusContextChatEngine, ContextChatEngine
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode

from llamaindex_ctxwin import BudgetError, ContextWindowMemory, CtxwinWarning, fitted
from tests import versions
from tests.llamaindex_adapter.agents import AGENT_WARNINGS, client, contents, function_loop, react_loop, shelf
from tests.llamaindex_adapter.talk import FACT, MODEL, QUESTION, billed, long_chat, texts
from tests.llamaindex_adapter.test_engines import ask

pytestmark = AGENT_WARNINGS
REPLY = "The gym opens at six, and on Sundays at eight. " * 4
ENGINES = [ContextChatEngine, CondensePlusContextChatEngine]
WAYS = ["chat", "achat", "stream_chat", "astream_chat"]
SHORTENED = pytest.mark.filterwarnings("ignore:.*(cut|shortened):shared_core.errors.CtxwinWarning")


class Shelves(BaseRetriever):
    """Retrieves about as many tokens as each of `sizes` in turn."""

    def __init__(self, *sizes):
        super().__init__()
        self.sizes = itertools.cycle(sizes)

    def _retrieve(self, query_bundle):
        return [NodeWithScore(node=TextNode(text="Start. " + "row " * next(self.sizes) + "End."))]


def refusing_above(server, most):
    too_long = (400, "This model's maximum context length is exceeded.")
    server.reply = lambda body: too_long if billed(body["messages"]) > most else REPLY


def set_up(under, server, limit, history=(), **options):
    """An LLM and a memory, of which one is ours."""
    if under == "memory":
        memory = ContextWindowMemory(chat_history=list(history), token_limit=limit, model=MODEL, **options)
        return {"llm": client(server), "memory": memory}
    memory = ChatMemoryBuffer.from_defaults(list(history), token_limit=3000)
    return {"llm": fitted(client(server), max_tokens=limit, **options), "memory": memory}


@SHORTENED
@pytest.mark.parametrize(("turns", "limit"), [(8, 800), pytest.param(100, 2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ENGINES)
@pytest.mark.parametrize("under", ["memory", "fitted"])
async def test_no_request_of_a_long_chat_is_refused(under, kind, turns, limit, server):
    refusing_above(server, limit)
    sizes = [limit * share // 100 for share in (20, 60, 35, 50, 25)]
    engine = kind.from_defaults(Shelves(*sizes), system_prompt="Be brief.", **set_up(under, server, limit))
    questions = [f"Question {n}: when does the gym open?" for n in range(turns)]
    for question, how, size in zip(questions, itertools.cycle(WAYS), itertools.cycle(sizes)):
        assert (await ask(engine, how, question)).strip() == REPLY.strip()
        assert "row " * size in server.sent[0]["content"]
        assert contents(server.requests[-1]).count(question) == 1
    assert max(billed(request["messages"]) for request in server.requests) <= limit
    stored = [text.strip() for text in texts(engine.chat_history)]
    assert stored == [text for question in questions for text in (question, REPLY.strip())]


@pytest.mark.parametrize("how", WAYS)
async def test_a_window_that_makes_room_still_recalls(how, server):
    engine = ContextChatEngine.from_defaults(Shelves(900), **set_up("memory", server, 1600, long_chat()))
    await ask(engine, how, QUESTION)
    assert FACT in str(server.sent)
    assert billed(server.sent) <= 1600


@SHORTENED
@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("under", ["memory", "fitted"])
async def test_retrieved_text_that_cannot_fit_is_cut_and_the_instructions_are_not(under, how, server):
    refusing_above(server, 800)
    parts = set_up(under, server, 800, long_chat())
    engine = ContextChatEngine.from_defaults(Shelves(2000, 100), system_prompt="Be brief.", **parts)
    for cut in (True, False):
        assert (await ask(engine, how, QUESTION)).strip() == REPLY.strip()
        system = server.sent[0]["content"]
        assert ("[cut from 200" in system) == cut
        assert system.endswith("Be brief.")
        assert server.sent[-1]["content"] == QUESTION
    assert len(server.requests) == 2


@SHORTENED
@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("under", ["memory", "fitted"])
async def test_a_refused_request_is_sent_again_smaller(under, how, server):
    refusing_above(server, 700)
    engine = ContextChatEngine.from_defaults(Shelves(750), **set_up(under, server, 1200, long_chat()))
    with pytest.warns(CtxwinWarning, match="too long"):
        assert (await ask(engine, how, QUESTION)).strip() == REPLY.strip()
    assert len(engine.chat_history) == len(long_chat()) + 2


@pytest.mark.parametrize("how", ["chat", "achat"])
async def test_a_template_that_cannot_fit_raises_and_stores_nothing(how, server):
    parts = set_up("memory", server, 300)
    engine = ContextChatEngine.from_defaults(Shelves(10), system_prompt="Be brief. " * 200, **parts)
    with pytest.raises(BudgetError, match="system prompt"):
        await ask(engine, how, QUESTION)
    assert not server.requests
    await ask(ContextChatEngine.from_defaults(Shelves(10), **parts), how, QUESTION)
    assert len(parts["memory"].get_all()) == 2


@pytest.mark.parametrize("under", ["memory", "fitted"])
def test_reserved_tokens_are_not_counted_twice(under, server):
    history = long_chat()[:20]
    parts = set_up(under, server, 1600, history, reserved_tokens=800)
    ContextChatEngine.from_defaults(Shelves(750), **parts).chat("And now?")
    assert contents(server.requests[0])[1:] == [*texts(history), "And now?"]


def test_an_engines_callbacks_hear_each_call_once_and_its_llm_can_be_copied(server):
    parts, counting = set_up("memory", server, 800), TokenCountingHandler()
    engine = ContextChatEngine(
        Shelves(10), prefix_messages=[], callback_manager=CallbackManager([counting]), **parts
    )
    engine.chat("One?")
    engine.chat("Two?")
    assert len(counting.llm_token_counts) == 2
    assert copy.deepcopy(engine._llm) is parts["llm"]


@pytest.mark.parametrize("team", [False, True])
@pytest.mark.parametrize(("kind", "loop"), [(FunctionAgent, function_loop), (ReActAgent, react_loop)])
async def test_room_is_kept_for_an_agents_system_prompt(kind, loop, team, server):
    server.reply = loop(0)
    agent = kind(llm=client(server), tools=[shelf], system_prompt="Be exact. " * 200)
    memory = ContextWindowMemory(chat_history=long_chat()[:60], token_limit=1600, model=MODEL)
    await (AgentWorkflow([agent]) if team else agent).run(QUESTION, memory=memory)
    assert billed(server.sent) <= 1600
    assert FACT in str(server.sent)


@versions.needs(versions.AGENT_OPTIONS)
@pytest.mark.parametrize(("kind", "loop"), [(FunctionAgent, function_loop), (ReActAgent, react_loop)])
async def test_an_agents_state_is_in_every_call_of_a_run_and_is_not_stored(kind, loop, server):
    server.reply, memory = loop(2), ContextWindowMemory(model=MODEL)
    await kind(llm=client(server), tools=[shelf], initial_state={"shelf": "ZX44"}).run("Go.", memory=memory)
    assert [str(request).count("ZX44") for request in server.requests] == [1, 1, 1]
    assert memory.get_all()[0].content == "Go."


async def test_an_agent_that_would_crowd_out_the_history_is_warned_of(server):
    memory = ContextWindowMemory(chat_history=long_chat(), token_limit=600, model=MODEL)
    with pytest.warns(CtxwinWarning, match="system prompt and tools take"):
        await FunctionAgent(llm=client(server), system_prompt="Be exact. " * 200).run(QUESTION, memory=memory)
    assert FACT in str(server.sent)
