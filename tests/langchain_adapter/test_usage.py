import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnableLambda
from langchain_core.runnables.history import RunnableWithMessageHistory

from langchain_ctxwin import ContextWindowHistory, fit_messages, with_memory
from shared_core import ContextWindow
from tests.langchain_adapter.foreign import bill, claude, reports
from tests.langchain_adapter.support import KEYS, REPLY, chatter, fill, session, template
from tests.mock_providers import MockProvider, Reply
from tests.versions import PROVIDER_TOOLS, RESPONSES_API, STREAMED_BILLS, needs

ASK = {"input": "What about the row by the shed?"}


@pytest.fixture
def server():
    with MockProvider(count=bill) as mock:
        yield mock


def miss(window):
    """By what share the window's count differs from the provider's."""
    prompt = window.build()
    return abs(prompt.tokens / bill({"messages": prompt.to_openai()}) - 1)


STREAMS = [pytest.param(how, marks=needs(STREAMED_BILLS)) for how in ("stream", "astream")]


@pytest.mark.parametrize("how", ["invoke", "ainvoke", *STREAMS])
async def test_bills_correct_the_estimate_behind_a_parser(server, how):
    server.reply = Reply(REPLY, cached_tokens=700)
    examples = " ".join(message.content for message in chatter(5))
    chain = template(examples) | claude(server) | StrOutputParser()
    chat = with_memory(chain, **KEYS)
    window = chat.window("s")
    fill(window, 20)
    assert miss(window) > 0.15
    for _ in range(3):
        result = getattr(chat, how)(ASK, session())
        if how == "astream":
            result = [chunk async for chunk in result]
        assert "".join(await result if how == "ainvoke" else result) == REPLY
    assert "learnt from 3 usage reports" in window.build().explain()
    assert miss(window) < 0.03


def test_a_model_with_an_unknown_name_learns_too(server, connect):
    chat = with_memory(connect(server, model="house-model"))
    chat.invoke("Hello there.", session())
    assert reports(chat.window("s")) == 1


def test_an_exact_count_is_left_alone(llm):
    chat = with_memory(llm)
    chat.invoke("Hello there.", session())
    assert reports(chat.window("s")) == 0


def test_another_models_call_in_the_chain_is_not_reported(server, llm):
    aside = RunnableLambda(lambda messages: [llm.invoke(messages), messages][1])
    chat = with_memory(aside | claude(server))
    chat.invoke("Hello there.", session())
    assert (len(server.billed), reports(chat.window("s"))) == (2, 1)


def test_a_fallbacks_bill_is_not_reported(server, llm):
    server.script = [500]
    chat = with_memory(claude(server).with_fallbacks([llm]))
    assert chat.invoke("Hello there.", session()).content == REPLY
    assert reports(chat.window("s")) == 0


@needs(PROVIDER_TOOLS)
def test_a_bill_that_includes_a_providers_own_tool_is_not_reported(server):
    search = {"type": "web_search_20250305", "name": "web_search"}
    chat = with_memory(claude(server).bind_tools([search]))
    chat.invoke("Hello there.", session())
    assert reports(chat.window("s")) == 0


def test_a_senseless_bill_does_not_fail_the_call(server):
    server.count = lambda _: -5
    chat = with_memory(claude(server))
    assert chat.invoke("Hello there.", session()).content == REPLY
    assert (len(chat.window("s").history()), reports(chat.window("s"))) == (2, 0)


@pytest.mark.filterwarnings("ignore:.*RunnableWithMessageHistory")
def test_a_history_reports_its_view_with_the_replys_usage(server):
    llm = claude(server)
    history = ContextWindowHistory(model=llm)
    chain = RunnableWithMessageHistory(template("Be a gardener. " * 30) | llm, lambda _: history, **KEYS)
    for _ in range(5):
        history.add_messages(chatter(12))
        chain.invoke(ASK, session())
    assert reports(history.window) == 5
    assert miss(history.window) < 0.05


def test_a_history_ignores_replies_that_its_view_did_not_cause(server, llm):
    own = claude(server)
    history = ContextWindowHistory(model=own)
    history.add_messages([HumanMessage("Hello there."), own.invoke("Hello there.")])
    history.add_messages([llm.invoke(history.messages[:1])])
    assert reports(history.window) == 0


def test_fit_messages_reports_a_reply_when_it_comes_back_in_the_list(server):
    llm, conversation = claude(server), chatter(20)
    for _ in range(4):
        conversation.append(HumanMessage("And the next row?"))
        fit_messages(conversation, model=llm, max_tokens=700)
        conversation.append(llm.invoke(fit_messages(conversation, model=llm, max_tokens=700)))
    window = ContextWindow(model=llm.model)
    fill(window, 10)
    assert reports(window) == 3
    assert miss(window) < 0.05


def test_fit_messages_ignores_a_reply_to_a_prompt_that_it_did_not_make(server):
    llm, question = claude(server), HumanMessage("Hello there.")
    fit_messages([question, llm.invoke([question]), question], model=llm)
    assert reports(ContextWindow(model=llm.model)) == 0


@pytest.mark.parametrize("stream", [False, True])
@needs(RESPONSES_API)
def test_reported_reasoning_is_stored_and_counted(server, connect, stream):
    server.count, server.reply = lambda _: 20, Reply(REPLY, thinking="Hm.", reasoning_tokens=600)
    chat = with_memory(connect(server, model="gpt-5.6", use_responses_api=True))
    assert list(chat.stream("Why?", session())) if stream else chat.invoke("Why?", session())
    window = chat.window("s")
    assert window.history()[-1].reasoning_tokens == 600
    assert window.stats().total_tokens > 600


@pytest.mark.parametrize(("details", "tokens"), [({"priority_reasoning": 7}, 7), ({"reasoning": 0}, None)])
def test_a_reply_with_reasoning_usage_comes_back_as_given(details, tokens):
    usage = {"input_tokens": 1, "output_tokens": 9, "total_tokens": 10, "output_token_details": details}
    reply, history = AIMessage("So.", usage_metadata=usage), ContextWindowHistory()
    history.add_messages([reply])
    assert history.window.history()[0].reasoning_tokens == tokens
    assert history.all_messages() == [reply]
