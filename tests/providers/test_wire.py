"""Ids, signatures, cache markers and bills, as real clients send and report them."""

import json
import re

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_openai import ChatOpenAI

from langchain_ctxwin import fit_messages, with_memory
from shared_core import ContextWindow, CtxwinWarning
from tests import mock_openai
from tests.chats import user, words
from tests.langchain_adapter.foreign import claude, reports
from tests.mock_providers import MockProvider, Reply
from tests.versions import BEDROCK, GEMINI, MIDDLEWARE, PROVIDER_TOOLS, RESPONSES_API, needs

pytestmark = pytest.mark.filterwarnings("ignore::shared_core.CtxwinWarning")
CONFIG = {"configurable": {"session_id": "s"}}
BEDROCK_CLAUDE = "anthropic.claude-sonnet-4-5-20250929-v1:0"
POINT = {"cachePoint": {"type": "default"}}
HOURLY = {"type": "text", "text": "A long document.", "cache_control": {"type": "ephemeral", "ttl": "1h"}}
ANSWERS = {
    "converse": {
        "output": {"message": {"role": "assistant", "content": [{"text": "Noted."}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 20, "outputTokens": 2, "totalTokens": 22},
        "metrics": {"latencyMs": 1},
    },
    "generateContent": {
        "candidates": [{"content": {"role": "model", "parts": [{"text": "Noted."}]}, "finishReason": "STOP"}]
    },
}


class Recorder(mock_openai._Handler):
    def _answer(self, body):
        self.server.mock.requests.append(body)
        answer = next(answer for path, answer in ANSWERS.items() if path in self.path)
        self._send(200, "application/json", json.dumps(answer))


@pytest.fixture
def mock():
    with MockProvider() as server:
        yield server


@pytest.fixture
def recorder(mock):
    mock._server.RequestHandlerClass = Recorder
    return mock


@pytest.fixture
def converse(recorder, monkeypatch):
    from langchain_aws import ChatBedrockConverse

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    keys = {"aws_access_key_id": "none", "aws_secret_access_key": "none", "region_name": "us-east-1"}
    return ChatBedrockConverse(model=BEDROCK_CLAUDE, endpoint_url=recorder.root, **keys)


@needs(RESPONSES_API)
@pytest.mark.parametrize(("thinking", "ids"), [(5, ["rs_1", "msg_1", "fc_1_0"]), (3000, [])])
def test_a_shortened_item_has_its_id_only_while_its_reasoning_is_sent(mock, thinking, ids):
    llm = ChatOpenAI(model="gpt-5", base_url=mock.url, api_key="none", use_responses_api=True)
    mock.script = [Reply(words(3000, 1), words(thinking, 2), [("look_up", {})])]
    log = [HumanMessage("Find it."), llm.invoke("Find it."), ToolMessage("Here.", tool_call_id="call_1_0")]
    llm.invoke(fit_messages(log, model=llm, max_tokens=500))
    assert [item["id"] for item in mock.sent if item.get("id")] == ids
    assert "[cut from" in str(mock.sent)


def test_each_reasoning_item_of_a_shortened_reply_keeps_its_follower_or_goes_with_it():
    rs = [{"type": "reasoning", "id": f"rs_{n}", "summary": []} for n in range(3)]
    texts = [{"type": "text", "id": f"msg_{n}", "text": words(1000, n)} for n in range(3)]
    search = {"type": "web_search_call", "id": "ws_0", "action": {"query": words(1000, 9)}}
    reply = AIMessage([rs[0], search, rs[1], texts[1], rs[2], texts[2]])
    sent = fit_messages([HumanMessage("Find it."), reply], model="gpt-5", max_tokens=500)[-1]
    assert [block["id"] for block in sent.content] == ["rs_1", "msg_1", "rs_2", "msg_2"]


@needs(GEMINI)
@pytest.mark.parametrize("length", [1, 3000])
def test_gemini_gets_back_a_signature_that_came_on_blank_text(recorder, length):
    from langchain_google_genai import ChatGoogleGenerativeAI as Gemini

    rest = {"transport": "rest"} if "transport" in Gemini.model_fields else {}
    llm = Gemini(model="gemini-3-pro-preview", base_url=recorder.root, google_api_key="none", **rest)
    reply = AIMessage([words(length, 1), {"type": "text", "text": "", "extras": {"signature": "c2ln"}}])
    llm.invoke(fit_messages([HumanMessage("Hi."), reply, HumanMessage("More?")], model=llm, max_tokens=900))
    assert recorder.requests[-1]["contents"][1]["parts"][-1]["thoughtSignature"] == "c2ln"


def test_a_reply_of_nothing_but_signed_blank_text_is_left_out():
    reply = AIMessage([{"type": "text", "text": "", "extras": {"signature": "c2ln"}}])
    sent = fit_messages([HumanMessage("Hi."), reply, HumanMessage("Hello?")], model="gemini-3-pro-preview")
    assert [message.type for message in sent] == ["human"]


def lifetimes(request):
    markers = re.findall(r'"cache_control": ({.*?})', json.dumps([request["system"], request["messages"]]))
    return [json.loads(marker).get("ttl", "5m") for marker in markers]


def test_no_cache_marker_precedes_one_that_lives_longer(mock):
    chat = [user([HOURLY]), {"role": "assistant", "content": "Read."}, user("Sum it up.")]
    window, llm = ContextWindow(model="claude-sonnet-4-5", system="Be brief."), claude(mock)
    window.add_many(chat)
    assert lifetimes(window.build().to_anthropic(cache=True)) == ["1h", "1h", "5m"]
    llm.invoke(fit_messages([SystemMessage("Be brief."), *chat], model=llm, cache_breakpoints=True))
    assert lifetimes(mock.requests[-1]) == ["1h", "1h", "5m"]


@needs(BEDROCK)
@pytest.mark.parametrize("by_name", [False, True])
def test_converse_gets_cache_points_and_none_inside_a_result(recorder, converse, by_name):
    call = AIMessage("", tool_calls=[{"id": "c1", "name": "look_up", "args": {}}])
    log = [
        SystemMessage("Be brief."),
        HumanMessage("Find it."),
        call,
        ToolMessage("Here.", tool_call_id="c1"),
    ]
    model, form = (BEDROCK_CLAUDE, "converse") if by_name else (converse, True)
    tool = {"name": "look_up", "description": "Finds.", "parameters": {"type": "object", "properties": {}}}
    converse.bind_tools([tool]).invoke(fit_messages(log, model=model, cache_breakpoints=form))
    body = recorder.requests[-1]
    assert body["system"] == [{"text": "Be brief."}, POINT]
    result, point = body["messages"][-1]["content"]
    assert (result["toolResult"]["content"], point) == ([{"text": "Here."}], POINT)


@needs(BEDROCK)
def test_a_chains_cache_points_never_reach_its_log(recorder, converse):
    chat = with_memory(converse, system="Be brief.", cache_breakpoints=True)
    for question in ("One?", "Two?", "Three?"):
        chat.invoke(question, CONFIG)
    assert str(recorder.requests[-1]).count("cachePoint") == 2
    assert "cachePoint" not in str(chat.window("s").history())


@needs(BEDROCK)
def test_a_fallback_that_refuses_cache_points_gets_none(converse):
    with MockProvider() as other, pytest.warns(CtxwinWarning, match="gets no cache markers"):
        down = converse.bind(no_such_argument=1)
        chat = with_memory(down.with_fallbacks([claude(other)]), system="Be brief.", cache_breakpoints=True)
        chat.invoke("One?", CONFIG)
    assert "cache_control" in other.requests[-1]["system"][-1]


@needs(BEDROCK)
@needs(MIDDLEWARE)
def test_an_agent_on_converse_gets_cache_points(recorder, converse):
    from langchain.agents import create_agent

    from langchain_ctxwin import ContextWindowMiddleware

    middleware = [ContextWindowMiddleware(cache_breakpoints=True)]
    create_agent(converse, system_prompt="Be brief.", middleware=middleware).invoke({"messages": ["One?"]})
    body = recorder.requests[-1]
    assert body["system"][-1] == body["messages"][-1]["content"][-1] == POINT


def test_a_bedrock_name_alone_gets_a_warning():
    with pytest.warns(CtxwinWarning, match='cache_breakpoints="converse"'):
        fit_messages([HumanMessage("Hi.")], model=f"us.{BEDROCK_CLAUDE}", cache_breakpoints=True)


class Searching(MockProvider):
    searches = 0

    def _message(self, *arguments):
        answer = super()._message(*arguments)
        answer["usage"]["input_tokens"] += 2000 * self.searches
        answer["usage"]["server_tool_use"] = {"web_search_requests": self.searches, "web_fetch_requests": 0}
        return answer


@needs(PROVIDER_TOOLS)
@pytest.mark.parametrize(("searches", "learnt"), [(0, 3), (1, 0)])
def test_a_bill_that_holds_search_results_teaches_nothing(searches, learnt):
    with Searching() as mock:
        mock.searches, llm, log = searches, claude(mock), []
        for n in range(4):
            log.append(HumanMessage(words(200, n)))
            log.append(llm.invoke(fit_messages(log, model=llm, max_tokens=4000)))
    assert len(mock.sent) == 7
    assert reports(ContextWindow(model=llm.model)) == learnt


@pytest.mark.parametrize("kind", ["server_tool_use", "server_tool_call", "web_search_call"])
def test_a_streamed_reply_shows_its_search_in_its_blocks(mock, kind):
    llm, log = claude(mock), [HumanMessage(words(200, 1))]
    fit_messages(log, model=llm)
    usage = {"input_tokens": 500, "output_tokens": 1, "total_tokens": 501}
    reply = AIMessage([{"type": kind, "id": "s1"}, "Found."], usage_metadata=usage)
    fit_messages([*log, reply, HumanMessage("Thanks.")], model=llm)
    assert reports(ContextWindow(model=llm.model)) == 0
