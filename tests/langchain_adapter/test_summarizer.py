import pytest
from langchain_core.output_parsers import StrOutputParser

from langchain_ctxwin import ContextWindowHistory, CtxwinWarning, SummaryPolicy, fit_messages, with_memory
from tests.langchain_adapter.support import REPLY, billed, chatter, fill, session
from tests.versions import PROFILES, needs

FORMS = {
    "model": lambda model: model,
    "chain": lambda model: model.bind(temperature=0) | StrOutputParser(),
    "function": lambda model: lambda text: model.invoke(text).content,
}


@pytest.fixture
def writer(summary_server, connect):
    return connect(summary_server)


def due_for_a_summary(llm, summarizer):
    chain = with_memory(llm, max_tokens=600, policy="summary", summarizer=summarizer)
    fill(chain.window("s"), 20)
    return chain


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
async def test_events_hold_the_answers_tokens_only(llm, server, writer, form):
    chain = due_for_a_summary(llm, form(writer))
    events = [event async for event in chain.astream_events("Next?", session(), version="v2")]
    assert (
        "".join(e["data"]["chunk"].content for e in events if e["event"] == "on_chat_model_stream") == REPLY
    )
    assert [e["event"] for e in events].count("on_chat_model_end") == 1
    assert "SECRET" in server.sent[0]["content"]


def test_a_stream_holds_the_answers_tokens_only(llm, server, writer):
    assert (
        "".join(chunk.content for chunk in due_for_a_summary(llm, writer).stream("Next?", session())) == REPLY
    )
    assert "SECRET" in server.sent[0]["content"]


async def test_fit_messages_leaks_no_summary_into_events(llm, server, writer):
    chain = fit_messages(max_tokens=600, policy="summary", summarizer=writer) | llm
    events = [event async for event in chain.astream_events([*chatter(20), "Next?"], version="v2")]
    assert (
        "".join(e["data"]["chunk"].content for e in events if e["event"] == "on_chat_model_stream") == REPLY
    )
    assert "SECRET" in server.sent[0]["content"]


def test_a_failing_summarizer_warns_and_loses_nothing(llm, server, writer, summary_server):
    summary_server.reply = 500
    chain = due_for_a_summary(llm, writer)
    with pytest.warns(CtxwinWarning):
        chain.invoke("Next?", session())
    assert billed(server.requests[0]) <= 600
    assert len(chain.window("s").history()) == 42


@needs(PROFILES)
def test_each_request_to_the_summarizer_fits_its_own_window(llm, summary_server, connect):
    chain = due_for_a_summary(llm, connect(summary_server, profile={"max_input_tokens": 1000}))
    fill(chain.window("s"), 40)
    chain.invoke("Next?", session())
    assert len(summary_server.requests) > 1
    assert max(map(billed, summary_server.requests)) <= 1000


def test_repeated_plain_calls_reuse_the_summary(writer, summary_server):
    chat = chatter(20)
    for more in ([], [], ["Next?"]):
        window = fit_messages(chat + more, max_tokens=600, policy=SummaryPolicy(), summarizer=writer)
        assert "SECRET" in window[0].content
    assert len(summary_server.requests) == 1


def test_a_model_given_to_size_the_window_is_never_called(server, connect):
    history = ContextWindowHistory(model=connect(server, model="gpt-4").with_retry())
    history.add_messages(chatter(150))
    assert history.window.budget == 8192 - 4096
    assert len(history.messages) < 300
    assert server.requests == []
