from importlib import import_module
from operator import itemgetter

import pytest
from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda, RunnablePassthrough

from langchain_ctxwin import with_memory
from tests.langchain_adapter.support import REPLY, fill, session
from tests.versions import has

FACT, QUESTION, LAST = (
    "The price of the kettle is $30.",
    "What was the price of the kettle?",
    "It has four slots.",
)
KEYS = {
    "input_messages_key": "input",
    "history_messages_key": "chat_history",
    "output_messages_key": "answer",
}


class Shelf(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document("The shop opens at six.")]


def template(system):
    return ChatPromptTemplate([("system", system), ("placeholder", "{chat_history}"), ("human", "{input}")])


def history_aware(llm, retriever=None):
    chains = import_module("langchain_classic.chains" if has("langchain-classic") else "langchain.chains")
    finder = chains.create_history_aware_retriever(llm, retriever or Shelf(), template("Reword it."))
    return chains.create_retrieval_chain(finder, template("Use {context}") | llm | StrOutputParser())


def by_hand(llm, template=template):
    return (
        RunnablePassthrough.assign(query=template("Reword it.") | llm | StrOutputParser())
        .assign(context=itemgetter("query") | Shelf())
        .assign(answer=template("Use {context}") | llm | StrOutputParser())
    )


CHAINS = {
    "history aware": history_aware,
    "function as retriever": lambda llm: history_aware(llm, RunnableLambda(lambda query: [])),
    "by hand": by_hand,
    "as text": lambda llm: by_hand(
        llm, lambda s: PromptTemplate.from_template(s + "{chat_history}\n{input}")
    ),
}


async def ask(chain, how, **options):
    memory = with_memory(chain, **KEYS, model="gpt-4o", max_tokens=1000, **options)
    window = memory.window("s")
    window.add_many([{"role": "user", "content": FACT}, {"role": "assistant", "content": "I see."}])
    fill(window, 60)
    window.add_many([{"role": "user", "content": "And the toaster?"}, {"role": "assistant", "content": LAST}])
    result = getattr(memory, how)({"input": QUESTION}, session())
    if how == "ainvoke":
        await result
    elif how != "invoke":
        assert list(result) if how == "stream" else [chunk async for chunk in result]
    assert [message.text for message in window.history()[-2:]] == [QUESTION, REPLY]


@pytest.mark.parametrize("how", ["invoke", "ainvoke", "stream", "astream"])
@pytest.mark.parametrize("kind", CHAINS)
async def test_only_the_answering_step_sees_recalled_text(kind, how, llm, server):
    await ask(CHAINS[kind](llm), how)
    rewording, answering = (str(request["messages"]) for request in server.requests)
    assert "<recalled>" not in rewording
    assert LAST in rewording
    assert QUESTION in rewording
    assert FACT in answering.partition("<recalled>")[2]


async def test_a_block_that_is_merged_into_the_question_is_taken_out_of_it(llm, server):
    await ask(history_aware(llm), "invoke", alternate=True)
    rewording, answering = (request["messages"] for request in server.requests)
    assert [message["content"] for message in rewording[-2:]] == [LAST, QUESTION]
    assert "<recalled>" in answering[-1]["content"]


async def test_an_answer_that_is_looked_up_afterwards_keeps_its_recall(llm, server):
    answer = RunnablePassthrough.assign(answer=template("Be brief.") | llm | StrOutputParser())
    await ask(answer.assign(sources=itemgetter("answer") | Shelf()), "invoke")
    assert "<recalled>" in str(server.sent)
