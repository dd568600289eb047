"""A long support conversation under the tiered policy and business rules, in both frameworks."""

from contextlib import closing, contextmanager
from datetime import timedelta

import pytest
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.llms.openai import OpenAI

from langchain_ctxwin import with_memory
from llamaindex_ctxwin import ContextWindowMemory
from shared_core import count_tokens
from tests.chats import MODEL
from tests.mock_openai import MockOpenAI
from tests.support_chat import LANGUAGES, RULES, support_chat

BUDGET = 3000
SYSTEM = "You answer the customers of a household shop."


@contextmanager
def langchain(url, **options):
    llm = ChatOpenAI(model=MODEL, base_url=url, api_key="none", max_retries=0)
    prompt = ChatPromptTemplate([("system", SYSTEM), ("placeholder", "{history}"), ("human", "{input}")])
    keys = {"input_messages_key": "input", "history_messages_key": "history"}
    with closing(with_memory(prompt | llm, **keys, **options)) as chat:
        config = {"configurable": {"session_id": "customer"}}
        yield (lambda text: chat.invoke({"input": text}, config)), chat.window("customer")


@contextmanager
def llamaindex(url, **options):
    llm = OpenAI(model=MODEL, api_base=url, api_key="none", max_retries=0)
    memory = ContextWindowMemory.from_defaults(llm=llm, **options)
    with closing(memory.window):
        yield SimpleChatEngine.from_defaults(llm=llm, memory=memory, system_prompt=SYSTEM).chat, memory.window


def check_request(sent, past, now):
    assert count_tokens(sent, model=MODEL) <= BUDGET
    whole = [message["content"] for message in sent]
    text = "\n".join(whole)
    for age, earlier in enumerate(reversed(past)):
        if earlier.kind in ("complaint", "payment"):
            assert earlier.question in whole
        elif earlier.kind == "promotion" and now - earlier.time >= timedelta(hours=24):
            assert earlier.code not in text
        elif earlier.kind == "protected":
            assert earlier.answer[-20:] in text
        elif age < 5:
            assert earlier.question in whole and earlier.answer in whole


SHORT = [(langchain, "English", 90), (llamaindex, "Chinese", 90)]
FULL = [(framework, language, 1000) for framework in (langchain, llamaindex) for language in LANGUAGES]


@pytest.mark.parametrize(
    ("framework", "language", "turns"),
    [*SHORT, *(pytest.param(*run, marks=pytest.mark.slow) for run in FULL)],
)
def test_complaints_stay_and_promotions_expire_in_every_request(framework, language, turns, tmp_path):
    script, past = list(support_chat(language, turns)), []
    options = {"policy": "tiered", "rules": RULES, "max_tokens": BUDGET, "store": tmp_path / "chat.db"}

    def clock():
        return script[min(len(past), turns - 1)].time

    with MockOpenAI() as server, framework(server.url, clock=clock, **options) as (ask, window):
        for exchange in script:
            server.reply = exchange.answer
            ask(exchange.question)
            check_request(server.requests.pop()["messages"], past, exchange.time)
            past.append(exchange)
        history = [message.text for message in window.history()]
        causes = {event.cause for event in window.compactions()}
    assert sum(exchange.kind == "complaint" for exchange in script[:-1]) == 10
    assert history == [text for exchange in script for text in (exchange.question, exchange.answer)]
    assert causes & {"tokens", "turns"}
