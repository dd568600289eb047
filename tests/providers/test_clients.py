"""The frameworks' real clients, against a server that enforces the providers' rules."""

import httpx
import pytest
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.llms.openai import OpenAI

from langchain_ctxwin import fit_messages, with_memory
from llamaindex_ctxwin import ContextWindowMemory
from tests.chats import words
from tests.mock_providers import MockProvider, Reply
from tests.versions import NEW_BLOCKS, RESPONSES_API, STREAMED_THINKING, has, needs

pytestmark = pytest.mark.filterwarnings("ignore::shared_core.CtxwinWarning")
CONFIG = {"configurable": {"session_id": "s"}}
CLAUDE = "claude-sonnet-5-5"
APIS = ["chat", pytest.param("responses", marks=needs(RESPONSES_API)), "anthropic"]
TOOL = {"name": "look_up", "description": "Finds things.", "parameters": {"type": "object", "properties": {}}}
QUESTIONS = ["The locker code is 4471.", *(words(30, n) for n in range(24)), "What is the locker code?"]


@pytest.fixture
def mock():
    with MockProvider() as server:
        yield server


@pytest.fixture
def connect(mock):
    with httpx.Client(verify=False, trust_env=False) as http:

        def client(api):
            options = {"api_key": "none", "max_retries": 0}
            if api == "anthropic":
                return ChatAnthropic(model=CLAUDE, base_url=mock.root, max_tokens=100, **options)
            options |= {"http_client": http, "http_async_client": httpx.AsyncClient(verify=False)}
            if has(RESPONSES_API):
                options["use_responses_api"] = api == "responses"
            return ChatOpenAI(model="gpt-5", base_url=mock.url, **options)

        yield client


def loop(mock, ask, question, outputs):
    """One turn with a tool call for each of `outputs`. `ask` takes the new messages and gives the reply."""
    mock.script = [Reply("", words(20, n), [("look_up", {"q": n})]) for n in range(len(outputs))]
    mock.script.append(Reply("Found it.", "That will do."))
    reply = ask([HumanMessage(question)])
    for output in outputs:
        reply = ask([ToolMessage(output, tool_call_id=reply.tool_calls[0]["id"])])


def asker(llm, how, **options):
    chain, log = with_memory(llm, **options), []

    def ask(new):
        if how == "fit":
            log.extend(new)
            log.append(llm.invoke(fit_messages(log, tools=[TOOL], **options)))
            return log[-1]
        if how == "invoke":
            return chain.invoke(new, CONFIG)
        first, *rest = chain.stream(new, CONFIG)
        return first + rest

    return ask


@pytest.mark.parametrize("how", ["invoke", "stream", "fit"])
@pytest.mark.parametrize("api", APIS)
def test_tool_loops_that_outgrow_the_budget_are_never_refused(mock, connect, api, how):
    name = CLAUDE if api == "anthropic" else "gpt-5"
    ask = asker(connect(api).bind_tools([TOOL]), how, model=name, max_tokens=1500)
    for turn in range(3):
        loop(mock, ask, f"Where is parcel {turn}?", [words(size, turn) for size in (30, 250, 1500, 10, 200)])
    assert (len(mock.billed), mock.refusals) == (18, [])
    assert "<summary>" in str(mock.requests)


@pytest.mark.parametrize("cache", [False, True])
@pytest.mark.parametrize("how", ["invoke", pytest.param("stream", marks=needs(STREAMED_THINKING)), "fit"])
def test_claude_gets_back_its_thinking_in_an_undisturbed_loop(mock, connect, how, cache):
    ask = asker(connect("anthropic").bind_tools([TOOL]), how, model=CLAUDE, cache_breakpoints=cache)
    for question in ("Find it.", "Find another."):
        loop(mock, ask, question, ["a", "b", "c"])
    assert [str(body).count("'signature'") for body in mock.requests] == [0, 1, 2, 3] * 2
    assert ("cache_control" in str(mock.sent)) == cache


@pytest.mark.parametrize("api", APIS)
def test_an_aborted_reply_does_not_spoil_the_session(mock, connect, api):
    mock.script = [Reply(""), Reply("", "Cut off while thinking")]
    chain = with_memory(connect(api), max_tokens=2000)
    for question in ("One?", "Two?", "Three?"):
        chain.invoke([HumanMessage(question)], CONFIG)
    assert {item.get("role") for item in mock.sent} == {"user"}


@needs(RESPONSES_API)
def test_the_server_refuses_that_reply_when_it_is_sent_as_it_is(mock, connect):
    reasoning = AIMessage([{"type": "reasoning", "id": "rs_1", "summary": []}])
    with pytest.raises(Exception, match="without its required following item"):
        connect("responses").invoke([HumanMessage("One?"), reasoning, HumanMessage("Two?")])


def test_a_template_alternates_with_a_summary_and_a_recalled_block(mock, connect):
    mock.alternate = True
    template = ChatPromptTemplate(
        [("system", "Be brief."), ("placeholder", "{history}"), ("human", "{input}")]
    )
    keys = {"input_messages_key": "input", "history_messages_key": "history"}
    chain = with_memory(template | connect("chat"), **keys, max_tokens=900, alternate=True)
    for question in QUESTIONS:
        chain.invoke({"input": question}, CONFIG)
    last = mock.sent[-1]["content"]
    assert last.startswith("<recalled>") and "4471" in last and last.endswith(QUESTIONS[-1])
    assert mock.sent[1]["content"].startswith("<summary>")


def test_a_llamaindex_engine_alternates_and_its_log_stays_whole(mock):
    mock.alternate = True
    memory = ContextWindowMemory(model="gpt-4o", max_tokens=900, alternate=True)
    with httpx.Client(verify=False, trust_env=False) as http:
        llm = OpenAI(model="gpt-4o", api_base=mock.url, api_key="none", max_retries=0, http_client=http)
        engine = SimpleChatEngine.from_defaults(llm=llm, memory=memory, system_prompt="Be brief.")
        for question in QUESTIONS:
            engine.chat(question)
    assert "<recalled>" in mock.sent[-1]["content"]
    assert [chat.content for chat in memory.get_all()][::2] == QUESTIONS


@pytest.mark.parametrize("through_json", [False, True])
def test_an_alternating_window_that_is_set_back_adds_only_its_tail(through_json):
    memory = ContextWindowMemory(model="gpt-4o", max_tokens=900, alternate=True)
    for n, question in enumerate(QUESTIONS[:-1]):
        memory.put_messages(
            [ChatMessage(question), ChatMessage(f"Also {n}."), ChatMessage("Ok.", role="assistant")]
        )
    log, history = memory.get_all(), memory.get(input=QUESTIONS[-1])
    assert "<recalled>" in history[-2].content and history[-1].role == "assistant"
    if through_json:
        history = [ChatMessage.model_validate_json(chat.model_dump_json()) for chat in history]
    tail = [ChatMessage(QUESTIONS[-1]), ChatMessage("It is 4471.", role="assistant")]
    memory.set(history + tail)
    assert memory.get_all() == log + tail


@needs(NEW_BLOCKS)
def test_llamaindex_gets_a_cache_point_that_never_reaches_the_log():
    memory = ContextWindowMemory(model=CLAUDE, cache_breakpoints=True)
    log = [ChatMessage("Hello."), ChatMessage("Hi.", role="assistant")]
    memory.put_messages(log)
    history = memory.get(input="More?")
    assert [block.block_type for block in history[-1].blocks] == ["text", "cache"]
    memory.set(history)
    assert memory.get_all() == log


@needs(NEW_BLOCKS)
def test_a_llamaindex_cache_point_lives_as_long_as_a_later_one():
    from llama_index.core.base.llms.types import CacheControl, CachePoint, TextBlock

    hourly = CachePoint(cache_control=CacheControl(type="ephemeral", ttl="1h"))
    memory = ContextWindowMemory(model=CLAUDE, cache_breakpoints=True)
    document = ChatMessage(blocks=[TextBlock(text="A long document."), hourly])
    memory.put_messages(
        [ChatMessage("Be brief.", role="system"), document, ChatMessage("Read.", role="assistant")]
    )
    assert [chat.blocks[-1].cache_control.ttl for chat in memory.get()] == ["1h", "1h", "5m"]
