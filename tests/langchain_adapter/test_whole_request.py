"""What reaches the model fits, with whatever the chain adds, and whichever model it reaches."""

from importlib import import_module
from itertools import cycle
from operator import itemgetter

import pytest
from langchain_core.documents import Document
from langchain_core.messages import HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import ConfigurableField, RunnableLambda, RunnablePassthrough

from langchain_ctxwin import BudgetError, CtxwinWarning, with_memory
from tests.langchain_adapter.support import KEYS, REPLY, billed, fill, pairs, session, template
from tests.mock_providers import MockProvider
from tests.versions import has

BUDGET = 1500
WAYS = ["invoke", "stream", "ainvoke", "astream"]
PAGE = "The shop sells seeds and tools daily."  # 8 tokens


@pytest.fixture
def server():
    with MockProvider(limit=BUDGET, count=billed) as mock:
        yield mock


def shelf(*pages):
    """A retriever that finds so many pages, call by call."""
    counts = cycle(pages)
    return RunnableLambda(lambda _: [Document(" ".join([PAGE] * next(counts)))])


def text_of(documents):
    return documents[0].page_content


def standard(llm, retriever):
    package = "langchain_classic" if has("langchain-classic") else "langchain"
    chains, combine = (import_module(f"{package}.chains{name}") for name in ("", ".combine_documents"))
    reword, answer = (
        type(template())([("system", system), ("placeholder", "{chat_history}"), ("human", "{input}")])
        for system in ("Reword it.", "Use this: {context}")
    )
    finder = chains.create_history_aware_retriever(llm, retriever, reword)
    return chains.create_retrieval_chain(finder, combine.create_stuff_documents_chain(llm, answer))


def lcel(llm, retriever, prompt=None):
    prompt = prompt or template("Use this: {context}")
    found = RunnablePassthrough.assign(context=itemgetter("input") | retriever | text_of)
    return found.assign(answer=prompt | llm | StrOutputParser())


def transcript(llm, retriever):
    return lcel(llm, retriever, PromptTemplate.from_template("{context}\n{history}\nHuman: {input}"))


def hidden(llm, retriever):
    return RunnableLambda(lambda values, config: lcel(llm, retriever).invoke(values, config))


def rag(kind, llm, retriever, turns=60, **options):
    keys = {**KEYS, "history_messages_key": "chat_history"} if kind is standard else KEYS
    options = {"max_tokens": BUDGET, "model": "gpt-4o", **options}
    chat = with_memory(kind(llm, retriever), **keys, output_messages_key="answer", **options)
    fill(chat.window("s"), turns)
    return chat


async def ask(chat, how, question="And row 3?"):
    result = getattr(chat, how)({"input": question}, session())
    if how == "astream":
        return "".join([chunk.get("answer", "") async for chunk in result])
    if how == "stream":
        return "".join(chunk.get("answer", "") for chunk in result)
    return (await result if how == "ainvoke" else result)["answer"]


@pytest.mark.parametrize("turns", [4, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("kind", [standard, lcel, transcript, hidden])
async def test_every_request_fits_with_retrieved_text_of_any_size(server, llm, kind, how, turns):
    pages = (40, 120, 70, 45, 100)
    chat = rag(kind, llm, shelf(*pages) if kind is not hidden else shelf(40, 120, 120, 70, 45), turns=30)
    questions = [f"What about bed {n}? " + "It lies in the shade by the wall. " * 4 for n in range(turns)]
    for question in questions:
        assert await ask(chat, how, question) == REPLY
        assert question in server.sent[-1]["content"]
        assert str(server.sent).count(PAGE) in pages
    assert server.refusals == []
    assert BUDGET * 0.7 < max(server.billed) <= BUDGET
    said = [pair for question in questions for pair in (("user", question), ("assistant", REPLY))]
    assert pairs(chat.window("s").history()[60:]) == said


@pytest.mark.parametrize("how", WAYS)
async def test_a_refused_request_is_retried_without_running_the_chain_again(server, llm, how):
    chat = rag(standard, llm, shelf(60), turns=15, max_tokens=4000)
    server.limit = 900
    with pytest.warns(CtxwinWarning, match="too long"):
        assert await ask(chat, how) == REPLY
    assert (len(server.requests), len(server.refusals)) == (3, 1)
    assert str(server.sent).count(PAGE) == 60


@pytest.mark.parametrize("how", WAYS)
async def test_retrieved_text_that_cannot_fit_is_cut_and_the_history_is_not_harmed(server, llm, how):
    chat = rag(standard, llm, shelf(600, 10), turns=15)
    with pytest.warns(CtxwinWarning, match="retrieved documents"):
        assert await ask(chat, how) == REPLY
    assert server.sent[0]["content"].startswith("Use this: " + PAGE)
    assert "[cut from" in server.sent[0]["content"]
    assert "Answer 14" in str(server.sent)
    assert server.sent[-1]["content"] == "And row 3?"
    assert await ask(chat, how) == REPLY
    assert chat.window("s").stats().compactions == 0
    assert server.refusals == []


@pytest.mark.parametrize("kind", [standard, transcript])
async def test_recalled_text_in_the_question_gives_way_to_retrieved_text(server, llm, kind):
    chat = rag(kind, llm, shelf(40, 120, 150), turns=30, alternate=True)
    for n in range(3):
        await ask(chat, "invoke", f"What did I plant in row {n}?")
    assert (str(server.sent).count(PAGE), server.refusals) == (150, [])


def test_documents_in_the_input_are_cut_too(server, llm):
    chat = with_memory(template("Use {context}") | llm, **KEYS, max_tokens=BUDGET)
    with pytest.warns(CtxwinWarning, match="retrieved documents"):
        chat.invoke({"input": "Hi", "context": PAGE * 600}, session())
    assert "[cut from" in server.sent[0]["content"]


async def test_text_out_of_reach_that_cannot_fit_raises_before_the_call(server, llm):
    chat = rag(hidden, llm, shelf(600, 10))
    with pytest.raises(BudgetError, match="retrieved documents"):
        await ask(chat, "invoke")
    assert server.requests == []
    assert await ask(chat, "invoke") == REPLY


def test_a_history_that_the_chain_rewrote_is_made_smaller_by_running_it_again(server, llm):
    def flat(values):
        return [HumanMessage(PAGE * 130 + " | ".join(m.content for m in values["history"]))]

    chat = with_memory(RunnableLambda(flat) | llm, **KEYS, max_tokens=BUDGET)
    fill(chat.window("s"), 20)
    chat.invoke({"input": "Hi"}, session())
    assert (len(server.requests), str(server.sent).count(PAGE)) == (1, 130)


@pytest.mark.parametrize("kind", [lcel, hidden])
async def test_tokens_reserved_for_retrieved_text_are_not_counted_twice(server, llm, kind):
    chat = rag(kind, llm, shelf(70), reserved_tokens=720, policy="buffer")
    for _ in range(3):
        await ask(chat, "invoke")
    assert min(server.billed) > 1000
    assert server.refusals == []


@pytest.mark.parametrize("how", WAYS)
async def test_a_fallback_gets_a_prompt_for_its_own_window(server, connect, how):
    small = connect(server, model="gpt-4")
    server.limit = 8192 - 4096
    with MockProvider(500, count=billed) as down:
        chat = rag(lcel, connect(down).with_fallbacks([small]), shelf(50), turns=200, max_tokens=None)
        assert await ask(chat, how) == REPLY
    assert billed(down.requests[0]) > 8000
    assert server.refusals == []
    assert "Answer 199" in str(server.sent)
    assert str(server.sent).count(PAGE) == 50
    assert chat.window("s").stats().compactions == 0


def test_a_configured_model_gets_a_prompt_for_its_own_window(server, llm, connect):
    server.limit = None
    models = llm.configurable_fields(model_name=ConfigurableField("name")).configurable_alternatives(
        ConfigurableField("llm"), small=lambda: connect(server, model="gpt-4")
    )
    chat = with_memory(template() | models, **KEYS)
    fill(chat.window("s"), 200)
    for choice in ({"llm": "small"}, {"name": "gpt-4"}, {}):
        chat.invoke({"input": "Hi"}, session(**choice))
    assert max(server.billed[:2]) <= 4096 < 8000 < server.billed[2]
    assert {"llm", "name"} < {spec.id for spec in chat.config_specs}
