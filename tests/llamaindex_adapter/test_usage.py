import asyncio
import gc
import weakref
from uuid import uuid4

import pytest
from llama_index.core import Document, MockEmbedding, VectorStoreIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ChatMessage, ChatResponse, LLMMetadata
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.instrumentation import get_dispatcher
from llama_index.llms.openai import OpenAI, OpenAIResponses

from llamaindex_ctxwin import ContextWindowMemory
from llamaindex_ctxwin.bills import billed_tokens
from shared_core import ContextWindow, InvalidOptionError
from tests.mock_providers import MockProvider, Reply
from tests.versions import AGENT_OPTIONS, NEW_BLOCKS, needs

# LlamaIndex's own: an index imports langchain-community if it is installed, and an agent inspects itself.
pytestmark = [
    pytest.mark.filterwarnings("ignore:Call to deprecated method get_doc_id"),
    pytest.mark.filterwarnings("ignore:`langchain-community` is being sunset"),
    pytest.mark.filterwarnings("ignore::pydantic.warnings.PydanticDeprecationWarning"),
]

QUESTION = "What should I plant in the row by the shed?"


def bill(body):
    """Two and a half characters a token, which is far above any estimate for English."""
    text = "".join(str(message["content"] or "") for message in body["messages"])
    return int(len(text + str(body.get("tools") or "")) / 2.5) + 3 * len(body["messages"])


class Gateway(OpenAI):
    """OpenAI's client, pointed at a server that hosts other makers' models."""

    context_window: int = 20_000

    @property
    def metadata(self):
        return LLMMetadata(
            model_name=self.model,
            context_window=self.context_window,
            is_chat_model=True,
            is_function_calling_model=True,
        )


@pytest.fixture
def server():
    with MockProvider(count=bill) as mock:
        yield mock


def hosted(server, model=None, **options):
    """Its name is its own, because windows that name one model share what they learn."""
    model = model or f"llama-3.1-x{uuid4().hex}"
    return Gateway(
        model=model, api_base=server.url, api_key="test", max_retries=0, reuse_client=False, **options
    )


def remembering(turns=10, **options):
    memory = ContextWindowMemory(**options)
    for n in range(turns):
        memory.put(ChatMessage(content=f"What should I plant in row {n} of the garden this year?"))
        memory.put(ChatMessage(role="assistant", content="It gets good light, so beans would do well there."))
    return memory


def reports(window):
    lines = [line for line in window.build().ledger() if line.fate == "correction"]
    return int(lines[0].reason.split()[2]) if lines else 0


def miss(window):
    prompt = window.build()
    return abs(prompt.tokens / bill({"messages": prompt.to_openai()}) - 1)


@pytest.mark.parametrize("how", ["chat", "achat", "stream_chat", "astream_chat"])
@pytest.mark.parametrize("mode", ["simple", "context", "condense_plus_context"])
async def test_an_engines_bills_correct_the_estimate(server, mode, how):
    usage = {"stream_options": {"include_usage": True}} if "stream" in how else {}
    llm = hosted(server, additional_kwargs=usage)
    memory = remembering(60, llm=llm)
    index = VectorStoreIndex.from_documents(
        [Document(text="The shed is to the north.")], embed_model=MockEmbedding(embed_dim=8)
    )
    engine = index.as_chat_engine(chat_mode=mode, llm=llm, memory=memory)
    assert miss(memory.window) > 0.15
    for _ in range(2):
        response = getattr(engine, how)(QUESTION)
        response = await response if how.startswith("a") else response
        if how == "stream_chat":
            assert list(response.response_gen)
        elif how == "astream_chat":
            assert [token async for token in response.async_response_gen()]
    assert "learnt from 2 usage reports" in memory.window.build().explain()
    assert miss(memory.window) < 0.05


@needs(AGENT_OPTIONS)
async def test_an_agents_call_is_reported(server):
    def look(row: int) -> str:
        """Look at a row."""
        return "Beans."

    llm = hosted(server)
    memory = remembering(llm=llm)
    await FunctionAgent(tools=[look], llm=llm, streaming=False).run(QUESTION, memory=memory)
    assert reports(memory.window) == 1


async def test_sessions_that_say_the_same_keep_their_own_bills(server):
    llms = [hosted(server) for _ in range(3)]
    memories = [remembering(token_limit=4000) for _ in llms]
    engines = [SimpleChatEngine.from_defaults(llm=x, memory=m) for x, m in zip(llms, memories, strict=True)]
    memories[2].put(ChatMessage(content=QUESTION))
    memories[2].get()
    await asyncio.gather(engines[0].achat(QUESTION), engines[1].achat(QUESTION))
    assert [reports(memory.window) for memory in memories] == [1, 1, 0]


def test_a_window_sent_to_another_model_is_not_reported(server, llm):
    memory = remembering(llm=hosted(server))
    SimpleChatEngine.from_defaults(llm=llm, memory=memory).chat(QUESTION)
    assert reports(memory.window) == 0


def test_the_summarizers_call_is_not_reported(server):
    llm, writer = hosted(server), hosted(server)
    memory = remembering(1, token_limit=1000, summarizer=writer)
    memory.get()
    memory.put_messages(remembering(40).get_all())
    SimpleChatEngine.from_defaults(llm=llm, memory=memory).chat(QUESTION)
    assert {request["model"] for request in server.requests} == {llm.model, writer.model}
    assert (reports(memory.window), reports(ContextWindow(model=writer.model))) == (1, 0)


def test_a_senseless_bill_does_not_fail_the_call(server):
    server.count, llm = lambda _: -5, hosted(server)
    memory = remembering(llm=llm)
    assert SimpleChatEngine.from_defaults(llm=llm, memory=memory).chat(QUESTION).response
    assert reports(memory.window) == 0


def test_one_handler_serves_all_memories_and_keeps_none_alive():
    memories = [remembering(1), remembering(1)]
    sent = [memory.get() for memory in memories]
    windows = [weakref.ref(memory.window) for memory in memories]
    memories.clear()
    gc.collect()
    assert all(sent)
    assert [window() for window in windows] == [None, None]
    assert [h.class_name() for h in get_dispatcher().event_handlers].count("CtxwinUsageHandler") == 1


@pytest.mark.parametrize(
    "raw",
    [
        {"usage": {"input_tokens": 0, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 10}},
        {"usage": {"inputTokens": 30, "cacheReadInputTokens": 70}},
        {"usage_metadata": {"prompt_token_count": 100, "cached_content_token_count": 70}},
    ],
)
def test_cached_tokens_are_part_of_the_bill(raw):
    assert billed_tokens(ChatResponse(message=ChatMessage(content=""), raw=raw)) == 100


@pytest.mark.parametrize(
    ("fields", "delta", "tokens"),
    [
        ({"cache_read_input_tokens": None}, "", 0),
        ({"cache_read_input_tokens": None}, None, 600),
        ({"cache_read_input_tokens": 400}, "", 1000),
        ({"server_tool_use": {"web_search_requests": 1}}, None, 0),
        ({"server_tool_use": {"web_search_requests": 0}}, None, 600),
    ],
)
def test_a_bill_that_is_not_the_prompts_size_is_ignored(fields, delta, tokens):
    raw = {"usage": {"input_tokens": 600, **fields}}
    assert billed_tokens(ChatResponse(message=ChatMessage(content=""), raw=raw, delta=delta)) == tokens


@needs(NEW_BLOCKS)
def test_reported_reasoning_is_stored_and_the_reply_comes_back_as_given(server):
    server.count, server.reply = lambda _: 20, Reply("So.", thinking="Hm.", reasoning_tokens=600)
    llm = OpenAIResponses(model="gpt-5", api_base=server.url, api_key="test", max_retries=0)
    memory, reply = ContextWindowMemory(llm=llm), llm.chat([ChatMessage(content="Why?")]).message
    memory.put(reply)
    assert memory.window.history()[0].reasoning_tokens == 600
    assert memory.get_all() == [reply]


@pytest.mark.parametrize(
    ("model", "listed", "budget"), [("gpt-5", 400_000, 136_000), ("llama3.1", 8000, 4000)]
)
def test_a_share_is_of_the_smaller_of_registry_and_metadata(server, model, listed, budget):
    memory = ContextWindowMemory(llm=hosted(server, model, context_window=listed), token_limit=0.5)
    assert memory.token_limit == memory.window.budget == budget


@pytest.mark.filterwarnings("ignore:The model 'house-model' is unknown")
def test_metadata_sizes_a_model_that_the_registry_lacks(server):
    assert ContextWindowMemory(llm=hosted(server, "house-model"), max_tokens=0.5).token_limit == 10_000


def test_a_share_of_an_unknown_window_is_refused():
    with pytest.raises(InvalidOptionError, match="share of the model's window"):
        ContextWindowMemory(token_limit=0.5)
