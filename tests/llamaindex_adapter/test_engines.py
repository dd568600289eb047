import pytest
from llama_index.core import MockEmbedding, VectorStoreIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.schema import TextNode

from llamaindex_ctxwin import ContextWindowMemory
from tests.llamaindex_adapter.talk import (
    FACT,
    MODEL,
    QUESTION,
    assistant,
    billed,
    chat,
    long_chat,
    texts,
    user,
)
from tests.mock_openai import tool_call

# LlamaIndex's own: an index imports langchain-community if it is installed, and an agent inspects itself.
pytestmark = [
    pytest.mark.filterwarnings("ignore:`langchain-community` is being sunset"),
    pytest.mark.filterwarnings("ignore::pydantic.warnings.PydanticDeprecationWarning"),
]

REPLY = "Noted, thank you."
DOCUMENT = "The gym opens at six."


def engine_for(mode, llm, memory):
    if mode == "simple":
        return SimpleChatEngine.from_defaults(llm=llm, memory=memory, system_prompt="Be brief. " * 20)
    index = VectorStoreIndex([TextNode(text=DOCUMENT)], embed_model=MockEmbedding(embed_dim=2))
    return index.as_chat_engine(chat_mode=mode, llm=llm, memory=memory)


async def ask(engine, how, question):
    if how == "chat":
        return engine.chat(question).response
    if how == "achat":
        return (await engine.achat(question)).response
    if how == "stream_chat":
        return "".join(engine.stream_chat(question).response_gen)
    return "".join([token async for token in (await engine.astream_chat(question)).async_response_gen()])


@pytest.mark.parametrize("how", ["chat", "achat", "stream_chat", "astream_chat"])
@pytest.mark.parametrize("mode", ["simple", "context", "condense_plus_context"])
async def test_the_model_gets_the_first_turns_fact_within_the_limit(mode, how, llm, server):
    memory = ContextWindowMemory.from_defaults(long_chat(), token_limit=800, model=MODEL)
    engine = engine_for(mode, llm, memory)
    assert await ask(engine, how, QUESTION) == REPLY
    assert FACT in str(server.sent)
    assert max(billed(request["messages"]) for request in server.requests) <= 800
    assert texts(engine.chat_history) == [*texts(long_chat()), QUESTION, REPLY]


@pytest.mark.parametrize("how", ["chat", "achat", "stream_chat", "astream_chat"])
@pytest.mark.parametrize("mode", ["condense_question", "condense_plus_context"])
@pytest.mark.parametrize("alternate", [False, True])
async def test_the_step_that_rewords_the_question_sees_no_recalled_text(alternate, mode, how, llm, server):
    memory = ContextWindowMemory.from_defaults(
        long_chat(), token_limit=800, reserved_tokens=150, model=MODEL, alternate=alternate
    )
    assert "<recalled>" in str(texts(memory.get(input=QUESTION)))
    assert await ask(engine_for(mode, llm, memory), how, QUESTION) == REPLY
    rewording = server.requests[0]["messages"][-1]["content"]
    assert "<recalled>" not in rewording
    assert rewording.rpartition("assistant: ")[2].startswith(long_chat()[-1].content)
    assert ("<recalled>" in str(server.sent)) == (mode == "condense_plus_context")
    assert max(billed(request["messages"]) for request in server.requests) <= 800


@pytest.mark.parametrize("mode", ["simple", "context"])
def test_every_request_of_a_long_chat_fits_when_the_window_is_passed_back(mode, llm, server):
    reserved = 0 if mode == "simple" else 60
    memory = ContextWindowMemory(token_limit=400, reserved_tokens=reserved, model=MODEL, policy="buffer")
    engine = engine_for(mode, llm, memory)
    questions = [f"Question {n}: " + "why " * (n * 37 % 150) for n in range(12)]
    for question in questions:
        engine.chat(question, chat_history=memory.get())
        assert server.sent[-1]["content"] == question
        assert billed(server.sent) <= 400
    assert texts(memory.get_all()) == [text for question in questions for text in (question, REPLY)]


@pytest.mark.parametrize("mode", ["context", "condense_plus_context"])
def test_template_variables_in_the_history_stay_text(mode, llm, server):
    said = "My template is {context_str} then {query_str}, with {other}."
    memory = ContextWindowMemory(chat_history=[user(said), assistant("Fine.")], model=MODEL)
    engine_for(mode, llm, memory).chat("Is it good?", chat_history=memory.get(input="Is it good?"))
    assert server.sent[1] == {"role": "user", "content": said}
    assert memory.get_all()[0] == user(said)


@pytest.mark.parametrize("how", ["stream_chat", "astream_chat"])
async def test_an_llm_summarises_and_the_stream_has_only_the_answer(how, llm, server):
    server.reply = lambda body: REPLY if body.get("stream") else "They talked about watering."
    memory = ContextWindowMemory(
        chat_history=chat(40), token_limit=600, policy="summary", summarizer=llm, model=MODEL
    )
    assert await ask(engine_for("simple", llm, memory), how, "And now?") == REPLY
    assert "bed 0 " in server.requests[0]["messages"][-1]["content"]
    assert "They talked about watering." in server.sent[1]["content"]


async def test_an_agents_streamed_call_is_sent_once_after_a_restart(llm, server, tmp_path):
    def look(at: int) -> str:
        """Look at a bed."""
        return "dry"

    server.reply = lambda body: tool_call("look", {"at": 3}) if len(body["messages"]) == 1 else REPLY
    agent, options = FunctionAgent(tools=[look], llm=llm), {"store": tmp_path / "chat.db", "model": MODEL}
    for question in ("How is bed 3?", "Thanks."):
        with (memory := ContextWindowMemory(**options)).window:
            await agent.run(question, memory=memory)
            assert len(memory.window.history()[1].tool_calls) == 1
    server.sent[1]["tool_calls"][0].pop("index", None)  # Older clients send back what was streamed.
    assert server.sent == [
        {"role": "user", "content": "How is bed 3?"},
        tool_call("look", {"at": 3}),
        {"role": "tool", "content": "dry", "tool_call_id": "call_1"},
        {"role": "assistant", "content": REPLY},
        {"role": "user", "content": "Thanks."},
    ]
