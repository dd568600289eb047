"""A real model, reached through each framework's own client, is asked about the first turn of a long chat."""

from datetime import datetime, timezone

import pytest
from langchain_openai import ChatOpenAI
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.llms.openai import OpenAI

from langchain_ctxwin import with_memory
from llamaindex_ctxwin import ContextWindowMemory
from shared_core.counters import TemplateCounter
from tests.mock_openai import MockOpenAI
from tests.real_model.smollm import NAME, SmolLM

pytestmark = pytest.mark.slow

BUDGET = 500
# A model this small answers only some questions whose answer is in its prompt, so the test checks the
# prompt first: a failure then says whose fault it is.
FACT, QUESTION = "The spare key is under the blue flowerpot.", "Where is the spare key?"
NOON = datetime(2025, 3, 1, 12, tzinfo=timezone.utc)  # Recalled messages are dated.
PLANTS = ["beans", "leeks", "carrots", "onions", "peas", "radishes", "lettuces"]
SCRIPT = {FACT: "I will keep that in mind."} | {
    f"I am planning bed {n} of the garden, which is sunny in the morning and rather dry after noon. "
    f"Would {plant} do well there, and how should I look after them?": f"Yes, {plant} should do well in bed "
    f"{n}. Dig in some compost first, sow them thinly, water them early in the day and keep the weeds down."
    for n, plant in enumerate(PLANTS * 9)
}


@pytest.fixture(scope="module")
def model():
    return SmolLM()


@pytest.fixture(scope="module")
def counter(model):
    return TemplateCounter(NAME)


def langchain_chat(url, **options):
    llm = ChatOpenAI(model=NAME, base_url=url, api_key="none", max_retries=0)
    chat = with_memory(llm, session_id="s", **options)
    return lambda text: chat.invoke(text).content


def llamaindex_chat(url, **options):
    # This client takes only OpenAI's own model names. The server ignores the name.
    llm = OpenAI(model="gpt-4o", api_base=url, api_key="none", max_retries=0, reuse_client=False)
    engine = SimpleChatEngine.from_defaults(llm=llm, memory=ContextWindowMemory(**options))
    return lambda text: engine.chat(text).response


@pytest.mark.parametrize("connect", [langchain_chat, llamaindex_chat])
@pytest.mark.parametrize(("policy", "remembers"), [("hybrid", True), ("buffer", False)])
def test_the_model_knows_the_first_turn_under_hybrid_and_not_under_buffer(
    model, counter, connect, policy, remembers
):
    turns = [{"role": role, "content": text} for pair in SCRIPT.items() for role, text in _roles(pair)]
    assert len(model.tokens(turns)) >= 10 * BUDGET

    with MockOpenAI() as server:
        say = connect(server.url, max_tokens=BUDGET, counter=counter, policy=policy, clock=lambda: NOON)
        for question, server.reply in SCRIPT.items():
            say(question)
        server.reply = lambda body: model.answer(body["messages"])
        answer = say(QUESTION)

    assert max(len(model.tokens(request["messages"])) for request in server.requests) <= BUDGET
    assert (FACT in str(server.sent)) == remembers
    assert answer.strip()
    assert ("flowerpot" in answer) == remembers


def _roles(pair):
    return zip(("user", "assistant"), pair, strict=True)
