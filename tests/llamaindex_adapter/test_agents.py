import pytest
from llama_index.core.agent.workflow import AgentStream, AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.workflow import Context

from llamaindex_ctxwin import ContextWindowMemory
from tests.llamaindex_adapter.agents import (
    AGENT_WARNINGS,
    TASK,
    client,
    contents,
    function_loop,
    react_loop,
    shelf,
)
from tests.llamaindex_adapter.talk import FACT, MODEL, QUESTION, billed, chat, long_chat, texts
from tests.mock_openai import tool_call
from tests.versions import AGENT_OPTIONS, needs

pytestmark = AGENT_WARNINGS


def memory_of(history=None, token_limit=600, **options):
    return ContextWindowMemory(chat_history=history, token_limit=token_limit, model=MODEL, **options)


@pytest.mark.parametrize("streaming", [pytest.param(False, marks=needs(AGENT_OPTIONS)), True])
@pytest.mark.parametrize(("kind", "loop"), [(FunctionAgent, function_loop), (ReActAgent, react_loop)])
async def test_the_log_holds_what_chat_memory_buffer_would(server, kind, loop, streaming):
    logs = []
    for memory in (memory_of(token_limit=1100), ChatMemoryBuffer.from_defaults()):
        server.reply = loop(2)
        handler = kind(llm=client(server), tools=[shelf], streaming=streaming).run(TASK, memory=memory)
        deltas = [event.delta async for event in handler.stream_events() if isinstance(event, AgentStream)]
        assert str(await handler) == "All counted."
        assert "".join(deltas).endswith("All counted.") == streaming
        logs.append([(m.role, m.blocks) for m in memory.get_all()])
    assert logs[0] == logs[1]


@needs(AGENT_OPTIONS)
async def test_state_reaches_the_model_and_not_the_log(server):
    memory = memory_of()
    agent = FunctionAgent(llm=client(server), initial_state={"depot": "north"})
    await agent.run(TASK, memory=memory)
    assert "north" in server.sent[-1]["content"]
    assert texts(memory.get_all()) == texts(memory.get()) == [TASK, "Noted, thank you."]


@needs(AGENT_OPTIONS)
async def test_a_tool_that_edits_the_state_does_not_fork_the_memory(server):
    async def note(ctx: Context) -> str:
        """Take a note."""
        async with ctx.store.edit_state() as state:
            state["noted"] = True
        return "ok"

    replies, memory = iter([tool_call("note"), "Done."]), memory_of()
    server.reply = lambda _: next(replies)
    await FunctionAgent(llm=client(server), tools=[note]).run(TASK, memory=memory)
    assert texts(memory.get_all()) == [TASK, "", "ok", "Done."]


async def test_a_hand_off_is_stored_once(server):
    replies = iter([tool_call("handoff", {"to_agent": "clerk", "reason": "stock"}), "Counted."])
    server.reply = lambda _: next(replies)
    agents = [FunctionAgent(name=name, description=name, llm=client(server)) for name in ("desk", "clerk")]
    memory = memory_of(long_chat())
    await AgentWorkflow(agents, root_agent="desk", initial_state={"depot": 1}).run(TASK, memory=memory)
    new = memory.get_all()[len(long_chat()) :]
    assert [m.role.value for m in new] == ["user", "assistant", "tool", "assistant"]
    assert new[0].content == TASK
    assert contents(server.requests[-1]).count(TASK) == 1
    assert billed(server.sent) <= 600


async def test_react_gets_the_summary_and_what_is_recalled(server):
    server.reply = react_loop(0)
    await ReActAgent(llm=client(server)).run(
        QUESTION, memory=memory_of(long_chat(), 1100, system="Be brief.")
    )
    sent = contents(server.requests[-1])
    assert sent[1].startswith("<summary>")
    assert FACT in "".join(sent)


@pytest.mark.parametrize("workflow", [False, True])
@needs(AGENT_OPTIONS)
async def test_the_read_after_the_answer_fits_and_calls_no_summarizer(server, workflow):
    calls, seen = [], []
    server.reply = "A long answer. " * 110
    memory = memory_of(chat(8), summarizer=lambda prompt: calls.append(prompt) or "They spoke of beds.")
    ending = {"structured_output_fn": lambda messages: seen.extend(messages) or {}}
    agent = FunctionAgent(llm=client(server), **({} if workflow else ending))
    await (AgentWorkflow([agent], **ending) if workflow else agent).run(TASK, memory=memory)
    assert not calls
    assert billed([{"content": text} for text in texts(memory.get_all())]) > 600
    assert billed([{"content": text} for text in texts(seen)]) <= 600
    assert texts(seen)[-2:] == [TASK, server.reply]
    await agent.run("And next?", memory=memory)
    assert "They spoke of beds." in "".join(contents(server.requests[-1]))
