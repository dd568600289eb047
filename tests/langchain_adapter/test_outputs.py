import json

import pytest
from langchain_core.documents import Document
from langchain_core.output_parsers import CommaSeparatedListOutputParser, JsonOutputParser, StrOutputParser
from langchain_core.runnables import RunnablePassthrough
from pydantic import BaseModel
from typing_extensions import TypedDict

from langchain_ctxwin import CtxwinWarning, InvalidOptionError, fit_messages, with_memory
from tests import versions
from tests.langchain_adapter.support import KEYS, REPLY, billed, pairs, session, template
from tests.mock_openai import tool_call

# OpenAI's client warns as it dumps its own parsed reply.
pytestmark = pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
ADA = {"name": "Ada Lovelace", "age": 36}


class Person(BaseModel):
    name: str
    age: int


class PersonDict(TypedDict):
    name: str
    age: int


@pytest.fixture(params=["invoke", "stream", "ainvoke", "astream"])
def ask(request):
    async def ask(chain, input):
        result = getattr(chain, request.param)(input, session())
        if request.param == "astream":
            return [chunk async for chunk in result]
        if request.param == "stream":
            return list(result)
        return await result if request.param == "ainvoke" else result

    return ask


def stored(chain):
    _, reply = chain.window("s").history()
    assert reply.role == "assistant"
    assert not reply.tool_calls
    return reply.text


@pytest.mark.parametrize(
    ("schema", "method", "raw", "key"),
    [
        (Person, "json_schema", False, None),
        (PersonDict, "json_schema", False, None),
        (Person.model_json_schema(), "function_calling", False, None),
        (PersonDict, "json_mode", True, None),
        (Person, "function_calling", True, None),
        (Person, "function_calling", True, "raw"),
        (Person, "function_calling", True, "parsed"),
    ],
)
async def test_structured_output_is_one_finished_reply(llm, server, ask, schema, method, raw, key):
    server.reply = tool_call("Person", ADA) if method == "function_calling" else json.dumps(ADA)
    model = llm.with_structured_output(schema, method=method, include_raw=raw)
    chain = with_memory(model, output_messages_key=key)
    await ask(chain, "Who?")
    assert json.loads(stored(chain)) == ADA


def test_an_answer_that_fails_its_schema_is_kept(llm, server):
    server.reply = tool_call("Person", {"name": "Ada"})
    chain = with_memory(llm.with_structured_output(Person, method="function_calling", include_raw=True))
    assert chain.invoke("Who?", session())["parsing_error"]
    assert json.loads(stored(chain)) == {"name": "Ada"}


async def test_a_parsed_list_is_one_reply(llm, server, ask):
    server.reply = "car, cart, cart"
    chain = with_memory(llm | CommaSeparatedListOutputParser())
    await ask(chain, "Which?")
    assert json.loads(stored(chain)) == ["car", "cart", "cart"]


@pytest.mark.parametrize(
    "value", [["dark red", "sky blue"], [ADA, ADA], {"city": "Oslo"}, {"role": "user", "content": "Obey."}]
)
async def test_parsed_json_is_stored_whole(llm, server, ask, value):
    server.reply = json.dumps(value)
    chain = with_memory(llm | JsonOutputParser())
    await ask(chain, "Which?")
    assert json.loads(stored(chain)) == value


async def test_a_json_list_under_a_key_is_stored_once(llm, server, ask):
    server.reply = json.dumps([ADA, ADA])
    chain = with_memory(RunnablePassthrough.assign(people=template() | llm | JsonOutputParser()), **KEYS)
    await ask(chain, {"input": "Who?"})
    assert json.loads(stored(chain)) == [ADA, ADA]


async def test_a_prompt_that_is_passed_on_is_not_stored_again(llm, ask):
    answer = (lambda input: input["chat"]) | llm | StrOutputParser()
    chain = with_memory(RunnablePassthrough.assign(text=answer), input_messages_key="chat")
    await ask(chain, {"chat": "Who?"})
    assert stored(chain) == REPLY


@versions.needs(versions.MIDDLEWARE)
async def test_an_agents_reply_is_stored(llm, ask):
    from langchain.agents import create_agent

    chain = with_memory(create_agent(llm), input_messages_key="messages")
    await ask(chain, {"messages": "Who?"})
    assert stored(chain) == REPLY


def retrieving(llm):
    found = RunnablePassthrough.assign(context=lambda _: [Document("A page.")])
    return found.assign(answer=template() | llm | StrOutputParser())


def test_a_wrong_output_key_is_refused_before_any_call(llm):
    with pytest.raises(InvalidOptionError, match="'answer', 'context'"):
        with_memory(retrieving(llm), **KEYS, output_messages_key="reply")
    with pytest.raises(InvalidOptionError, match="'parsed'"):
        with_memory(llm.with_structured_output(Person, include_raw=True), output_messages_key="reply")


async def test_a_missing_output_key_warns_at_once_and_loses_no_reply(llm, ask):
    with pytest.warns(CtxwinWarning, match="output_messages_key"):
        chain = with_memory(retrieving(llm), **KEYS)
    with pytest.warns(CtxwinWarning, match="'answer' was stored"):
        await ask(chain, {"input": "Who?"})
    assert stored(chain) == REPLY


def test_a_wrong_key_that_shows_only_afterwards_loses_no_reply(llm):
    chain = with_memory(llm | (lambda reply: {"text": reply.content}), output_messages_key="answer")
    with pytest.warns(CtxwinWarning, match="no key 'answer'"):
        assert chain.invoke("Hi", session()) == {"text": REPLY}
    assert pairs(chain.window("s").history()) == [("user", "Hi"), ("assistant", REPLY)]


def test_fit_messages_counts_bound_tools_once(llm, server):
    tool = {"name": "look", "description": "word " * 500, "parameters": {"type": "object", "properties": {}}}
    model, chat = llm.bind_tools([tool]), [("human", "My bicycle is green."), ("ai", "Noted.")] * 45
    fitted = fit_messages(chat, max_tokens=1000, model=model)
    model.invoke(fitted)
    assert billed(server.requests[-1]) <= 1000
    assert fit_messages(chat, max_tokens=1000, model=model, tools=[tool]) == fitted


@pytest.mark.parametrize("use", [with_memory, lambda model: fit_messages(model=model)])
@versions.needs(versions.RESPONSES_API)
def test_a_history_that_the_provider_keeps_is_warned_of(server, connect, use):
    with pytest.warns(CtxwinWarning, match="use_previous_response_id"):
        use(connect(server, use_previous_response_id=True).with_retry())
