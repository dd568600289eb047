"""Takes each row of the migration page through a chat that outgrows its budget."""

import re
import warnings
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from langchain.agents import create_agent, middleware
from langchain_core import chat_history, messages, runnables
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from llama_index.core import MockEmbedding
from llama_index.core import memory as llamaindex_memory
from llama_index.core.async_utils import asyncio_run
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.storage.chat_store import SimpleChatStore
from llama_index.llms.openai import OpenAI

from langchain_ctxwin import ContextWindowHistory, MemoryRunnable
from shared_core import count_tokens
from tests.mock_openai import MockOpenAI

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # langchain-community announces its own end.
    from langchain_classic import memory as classic_memory
    from langchain_classic.chains import ConversationChain
    from langchain_community import chat_message_histories

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")

PAGE = (Path(__file__).parent.parent / "docs" / "migration.md").read_text(encoding="utf-8")
IMPORTS = "".join(re.findall(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
ROWS = [
    (section.partition("\n")[0], *row)
    for section in PAGE.split("\n## ")
    for row in re.findall(r"^\| `(\w+).*? \| `(.+)` \| (.+) \|$", section, re.MULTILINE)
]
UPSTREAM = (classic_memory, runnables, chat_history, chat_message_histories, messages, middleware)

BUDGET = 2000
FACT, QUESTION = "My locker code at the gym is quokka-7731.", "What is my locker code at the gym?"
CHATTER = [f"About day {n}. " + "I like long walks by the water. " * 22 for n in range(14)]
# Whether the first turn's code is sent, whether a summary is, and whether the turn is quoted.
FATES = {
    "left out": (False, False, False),
    "summarised": (True, True, False),
    "recalled": (True, True, True),
    "recalled only": (True, False, True),
}
CONFIG = {"configurable": {"session_id": "s1", "thread_id": "s1"}}
CLIENT = {"model": "gpt-4o", "api_key": "none", "max_retries": 0}
PROMPT = ChatPromptTemplate([("placeholder", "{history}"), ("human", "{input}")])


def classic(make, url, stack):
    llm = ChatOpenAI(base_url=url, **CLIENT)
    memory = make(llm=llm, embeddings=DeterministicFakeEmbedding(size=8))
    return ConversationChain(llm=llm, memory=memory).invoke


def helper(make, url, stack):
    llm, kept = ChatOpenAI(base_url=url, **CLIENT), []
    own = chat_message_histories.SQLChatMessageHistory("s1", connection="sqlite:///own.db")
    stack.callback(own.engine.dispose)
    make = partial(make, llm=llm, chain=PROMPT | llm, sql_history=own, get_history=lambda session_id: own)
    made = make(messages=[messages.HumanMessage("Hello.")])
    if isinstance(made, MemoryRunnable | ContextWindowHistory):
        stack.callback(made.close)
        if isinstance(made, ContextWindowHistory):
            keys = {"input_messages_key": "input", "history_messages_key": "history"}
            chat = runnables.RunnableWithMessageHistory(PROMPT | llm, lambda session_id: made, **keys)
            return lambda text: chat.invoke({"input": text}, CONFIG)
        return lambda text: made.invoke({"input": text}, CONFIG)

    def say(text):
        kept.append(messages.HumanMessage(text))
        kept.append(llm.invoke(make(messages=kept)))

    return say


def agent(make, url, stack):
    llm = ChatOpenAI(base_url=url, **CLIENT)
    graph = create_agent(llm, middleware=[make(llm=llm)], checkpointer=InMemorySaver())
    return lambda text: graph.invoke({"messages": [("user", text)]}, CONFIG)


def engine(make, url, stack):
    llm = OpenAI(api_base=url, **CLIENT)
    memory = make(llm=llm, embed_model=MockEmbedding(embed_dim=8), chat_store=SimpleChatStore())
    if isinstance(memory, llamaindex_memory.Memory):
        stack.callback(lambda: asyncio_run(memory.sql_store._async_engine.dispose()))
    else:
        stack.callback(memory.window.close)
    return SimpleChatEngine.from_defaults(llm=llm, memory=memory).chat


HOSTS = {
    "LangChain: classic memory": classic,
    "LangChain: histories and helpers": helper,
    "LangChain: agents": agent,
    "LlamaIndex": engine,
}


def converse(section, line):
    """The requests that the model got."""

    def make(**yours):
        exec(IMPORTS, yours)
        return eval(line, {**yours, "upstream": classic_memory})

    with MockOpenAI() as server, ExitStack() as stack:
        say = HOSTS[section](make, server.url, stack)
        for text in (FACT, *CHATTER, QUESTION):
            say(text)
    return server.requests


@pytest.mark.parametrize(("section", "upstream", "line", "fate"), ROWS, ids=[row[1] for row in ROWS])
def test_a_replacement_fits_and_treats_old_turns_as_its_row_says(
    section, upstream, line, fate, tmp_path, monkeypatch
):
    assert any(hasattr(module, upstream) for module in (llamaindex_memory, *UPSTREAM))
    monkeypatch.chdir(tmp_path)
    requests = converse(section, line)

    turns = [r["messages"] for r in requests if "<history>" not in r["messages"][-1]["content"]]
    last = "\n".join(message["content"] for message in turns[-1])
    assert len(turns) == len(CHATTER) + 2
    assert (len(requests) > len(turns)) == ("summarizer=" in line)
    assert max(count_tokens(sent, "gpt-4o") for sent in turns) <= BUDGET
    assert CHATTER[-1] in last and QUESTION in last
    assert ("quokka-7731" in last, "<summary>" in last, FACT in last.partition("<recalled>")[2]) == FATES[
        fate
    ]


def test_every_row_of_the_page_is_run():
    lines = [line for line in PAGE.splitlines() if line.startswith("| ")]
    assert len(ROWS) == len(lines) - len(HOSTS)


def test_the_window_row_keeps_as_many_exchanges_as_the_class_that_it_replaces():
    row = next(row for row in ROWS if row[1] == "ConversationBufferWindowMemory")
    ours = converse(row[0], row[2])
    theirs = converse(row[0], "upstream.ConversationBufferWindowMemory(k=3)")
    assert ours == theirs
