import pytest
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
from llama_index.core.memory import Memory

from llamaindex_ctxwin import InvalidOptionError, RecallBlock
from tests.llamaindex_adapter.agents import AGENT_WARNINGS, client, contents, react_loop
from tests.llamaindex_adapter.talk import FACT, MODEL, QUESTION, billed, long_chat, user

pytestmark = AGENT_WARNINGS


@pytest.fixture
async def memory_with():
    made = []

    async def make(block, history=(), session_id="a"):
        memory = Memory.from_defaults(
            session_id, token_limit=600, token_flush_size=60, memory_blocks=[block], insert_method="user"
        )
        made.append(memory)
        if history:
            await memory.aput_messages(history)
        return memory

    yield make
    for memory in made:
        await memory.sql_store._async_engine.dispose()


async def asked(memory):
    await memory.aput(user(QUESTION))
    return "\n".join(message.content for message in await memory.aget())


@pytest.mark.parametrize("kind", [FunctionAgent, ReActAgent])
async def test_an_agent_gets_a_flushed_fact_back(server, memory_with, kind):
    server.reply = react_loop(0)
    memory = await memory_with(RecallBlock(max_tokens=150, model=MODEL), long_chat())
    await kind(llm=client(server)).run(QUESTION, memory=memory)
    *earlier, question = contents(server.requests[-1])
    assert FACT in question
    assert FACT not in "".join(earlier)
    assert billed([{"content": question}]) <= 150 + 40


async def test_sessions_are_apart_unless_long_term_joins_a_users(memory_with, tmp_path):
    first = RecallBlock(store=tmp_path / "chat.db", user_id="ann")
    await memory_with(first, long_chat())
    assert FACT not in await asked(await memory_with(first, session_id="b"))
    first.close()
    for user_id in ("ann", "bob"):
        block = RecallBlock(store=tmp_path / "chat.db", user_id=user_id, long_term=True)
        assert (FACT in await asked(await memory_with(block, session_id="b"))) == (user_id == "ann")
        block.close()


@pytest.mark.parametrize("options", [{"max_tokens": 0}, {"policy": "buffer"}, {"user_id": ""}])
def test_a_bad_option_is_refused(options):
    with pytest.raises(InvalidOptionError, match=next(iter(options))):
        RecallBlock(**options)
