import copy
import pickle

import pytest
from llama_index.core.agent.react.formatter import ReActChatFormatter
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.core.tools import FunctionTool

from llamaindex_ctxwin import BudgetError, ContextWindowMemory, CtxwinWarning, InvalidOptionError, fitted
from llamaindex_ctxwin.request import Request
from shared_core.hosts import Fitter
from tests.llamaindex_adapter.agents import (
    AGENT_WARNINGS,
    TASK,
    action,
    client,
    contents,
    function_loop,
    react_loop,
    shelf,
)
from tests.llamaindex_adapter.talk import FACT, MODEL, QUESTION, assistant, billed, chat, long_chat, user
from tests.versions import AGENT_OPTIONS, STEP_LIMIT, has

pytestmark = AGENT_WARNINGS
TOO_LONG = (400, "This model's maximum context length is exceeded.")
LOOPS = [(FunctionAgent, function_loop), (ReActAgent, react_loop)]


def steps_up_to(most):
    return {"max_iterations": most} if has(STEP_LIMIT) else {}


@pytest.mark.parametrize("steps", [25, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("kind", "loop"), LOOPS)
async def test_a_tool_loop_stays_in_budget_with_its_task_in_view(server, kind, loop, steps):
    server.reply, llm = loop(steps), fitted(client(server), max_tokens=1200)
    memory = ContextWindowMemory(llm=llm, token_limit=1200)
    agent = kind(llm=llm, tools=[shelf], system_prompt="Be exact.", streaming=steps < 300, timeout=None)
    assert str(await agent.run(TASK, memory=memory, **steps_up_to(400))) == "All counted."
    assert len(server.requests) == steps + 1
    for n, request in enumerate(server.requests):
        sent = contents(request)
        assert billed(request["messages"]) <= 1200
        assert TASK in sent
        if kind is FunctionAgent or has(AGENT_OPTIONS):  # An older ReActAgent drops its own system_prompt.
            assert "Be exact." in sent[0]
        assert n == 0 or sent[-1].endswith(shelf(n - 1))
        assert ("tools" in request) == (kind is FunctionAgent)
        assert kind is FunctionAgent or "tool" not in {m["role"] for m in request["messages"]}
    log = "\n".join(message.content or "" for message in memory.get_all())
    assert all(log.count(shelf(n)) == 1 for n in range(steps))


@pytest.mark.parametrize(("kind", "loop"), LOOPS)
async def test_a_request_that_fits_is_sent_as_it_is(server, kind, loop):
    for llm in (client(server), fitted(client(server), max_tokens=4000)):
        server.reply = loop(2)
        await kind(llm=llm, tools=[shelf], system_prompt="Be exact.").run(TASK)
    assert server.requests[:3] == server.requests[3:]


async def test_a_huge_observation_is_cut_and_a_retry_keeps_the_task(server):
    def shelf(number: int) -> str:
        """Count one shelf."""
        return "mango " * 3000

    replies = iter([action(0), "Thought: hm\nAction: ???", "Thought: Done.\nAnswer: Many."])
    server.reply = lambda _: next(replies)
    await ReActAgent(llm=fitted(client(server), max_tokens=1200), tools=[shelf]).run(TASK)
    for request in server.requests[1:]:
        assert billed(request["messages"]) <= 1200
        assert TASK in contents(request)
        assert request["messages"][-1]["role"] == "user"
        assert contents(request)[-1].startswith("Observation: mango")


def test_observations_in_the_tool_role_keep_it():
    role = ReActChatFormatter.from_defaults(observation_role="tool").observation_role
    chats = [user(TASK), assistant(action(0)), ChatMessage(role=role, content="Observation: " + "fig " * 900)]
    sent = Request(Fitter(max_tokens=300, model=MODEL), chats, ()).fit()
    assert sent[-3:-1] == chats[:2]
    assert (sent[-1].role, sent[-1].additional_kwargs) == (role, {})


async def test_the_memorys_blocks_and_pins_go_through_a_long_loop_unchanged(server):
    server.reply = function_loop(20)
    history = [user("Never ship on Sundays.", ctxwin={"pinned": True}), assistant("No."), *long_chat()]
    memory = ContextWindowMemory(chat_history=history, token_limit=600, model=MODEL)
    agent = FunctionAgent(llm=fitted(client(server), max_tokens=1200), tools=[shelf], streaming=False)
    await agent.run(QUESTION, memory=memory, **steps_up_to(30))
    first, last = contents(server.requests[0]), contents(server.requests[-1])
    blocks = [text for text in first if text.startswith(("<summary>", "<recalled>"))]
    assert FACT in "".join(blocks)
    assert [text for text in last if text in blocks] == blocks
    assert last[0] == blocks[0]
    assert shelf(0) not in last
    assert "Never ship on Sundays." in last


def test_a_summary_that_crowds_the_request_loses_whole_lines(server):
    lines = [f"value {n}: ZX-{n}-quokka" for n in range(80)]
    summary = "\n".join(["<summary>", "Quoted from earlier turns.", *lines, "</summary>"])
    fitted(client(server), max_tokens=400).chat([user(summary), *chat(20), user(TASK)])
    kept = server.sent[0]["content"].split("\n")
    assert kept[2:-2] == lines[-len(kept) + 4 :]
    assert kept[-2:] == ["(shortened to fit; the history has the rest)", "</summary>"]
    assert 10 < len(kept) < 80
    assert billed(server.sent) <= 400


def test_tools_are_counted(server):
    tool = FunctionTool.from_defaults(shelf, description="Counts a shelf. " * 100)
    with pytest.raises(BudgetError, match="tool"):
        fitted(client(server), max_tokens=300).chat_with_tools([tool], user_msg=TASK)
    assert not server.requests


@pytest.mark.parametrize("method", ["chat", "stream_chat", "achat", "astream_chat"])
async def test_a_refused_request_is_sent_again_smaller(server, method):
    server.reply = lambda body: TOO_LONG if billed(body["messages"]) > 600 else "Fine."
    llm = fitted(client(server), max_tokens=1000)
    with pytest.warns(CtxwinWarning, match="too long"):
        answer = getattr(llm, method)([*chat(18), user(TASK)])
        answer = await answer if method.startswith("a") else answer
        if "stream" in method:
            answer = ([chunk async for chunk in answer] if method.startswith("a") else list(answer))[-1]
    assert answer.message.content == "Fine."
    assert len(server.requests) == 2


def test_another_error_is_not_retried(server):
    server.reply = 401
    with pytest.raises(Exception, match="401"):
        fitted(client(server)).chat([user(TASK)])
    assert len(server.requests) == 1


def test_usage_corrects_an_estimate(server, monkeypatch):
    monkeypatch.setattr("tests.mock_openai._usage", lambda body, _: usage_of(2 * billed(body["messages"])))
    with pytest.warns(CtxwinWarning, match="estimates"):
        llm = fitted(client(server), max_tokens=1000, model="fitted-test-model")
    for turns in (4, 8, 12, 18, 60):
        llm.chat([*chat(turns), user(TASK)])
    assert 2 * billed(server.sent) <= 1000


def usage_of(tokens):
    return {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}


def test_a_copy_still_fits_and_a_dump_holds_no_key(server):
    llm = fitted(client(server, key="sk-secret"), max_tokens=300)
    assert "sk-secret" not in llm.to_json() + repr(llm)
    copy.deepcopy(llm).chat([*chat(40), user(TASK)])
    assert billed(server.sent) <= 300
    assert pickle.loads(pickle.dumps(fitted(MockLLM()))).complete("echo").text == "echo"


@pytest.mark.parametrize("options", [{"store": "chat.db"}, {"session_id": "a"}, {"max_token": 5}])
def test_an_option_with_no_meaning_is_refused(server, options):
    with pytest.raises(InvalidOptionError, match=next(iter(options))):
        fitted(client(server), **options)
