"""The frameworks' own SQL and Redis classes, on a real file and a real server."""

import traceback
import uuid

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from llama_index.core.llms import ChatMessage
from llama_index.core.storage.chat_store import SimpleChatStore

from langchain_ctxwin import with_memory
from llamaindex_ctxwin import ContextWindowMemory
from shared_core import StoreError
from shared_core.errors import InvalidOptionError
from tests.hosts.external.support import SMALL, Summarizer, chat, over, texts

pytestmark = pytest.mark.filterwarnings(r"ignore:.*ChatMessageHistory.* deprecated")

SQL = "langchain_community.chat_message_histories.sql"
REDIS = "langchain_community.chat_message_histories.redis"
TOOL_TURN = [
    HumanMessage("Weather?", name="ann"),
    AIMessage("", tool_calls=[{"id": "c1", "name": "weather", "args": {"city": "Oslo"}}], id="reply-1"),
    ToolMessage("Rain.", tool_call_id="c1", artifact={"mm": 3}),
    AIMessage("It rains.", response_metadata={"model_name": "m"}),
]


@pytest.fixture(params=["sql", "redis"])
def theirs(request, need, tmp_path):
    if request.param == "sql":
        history = need(SQL).SQLChatMessageHistory("s", connection=f"sqlite:///{tmp_path}/app.db")
        yield history
        history.engine.dispose()
    else:
        history = need(REDIS).RedisChatMessageHistory(
            uuid.uuid4().hex, request.getfixturevalue("redis").url()
        )
        yield history
        history.redis_client.close()


@pytest.fixture(params=["simple", "redis"])
def chat_store(request, need):
    if request.param == "simple":
        yield SimpleChatStore()
        return
    server = request.getfixturevalue("redis")
    with server.connect() as client:
        client.flushdb()
        yield need("llama_index.storage.chat_store.redis").RedisChatStore(server.url(), redis_client=client)


def memory_over(chat_store, **options):
    return ContextWindowMemory(chat_store=chat_store, chat_store_key="k", **{**SMALL, **options})


def chats(turns):
    return [
        ChatMessage(role=("user", "assistant")[n % 2], content=m.content) for n, m in enumerate(chat(turns))
    ]


async def test_a_langchain_history_holds_what_it_would_without_ctxwin(theirs):
    theirs.add_messages(chat(40))
    summarizer = Summarizer()
    assert "Notes number" in str(over(theirs, summarizer=summarizer).messages)
    calls = len(summarizer.prompts)
    await over(theirs, summarizer=summarizer).aadd_messages(TOOL_TURN)
    history = over(theirs, summarizer=summarizer)
    assert (await history.aget_messages())[-4:] == TOOL_TURN
    assert theirs.messages == chat(40) + TOOL_TURN
    assert len(summarizer.prompts) == calls
    history.window.forget(1)
    assert theirs.messages == chat(40)[1:] + TOOL_TURN
    history.clear()
    assert theirs.messages == []


async def test_an_async_only_sql_history_serves_async_calls(need, tmp_path):
    need("aiosqlite")
    sql, engine = need(SQL), need("sqlalchemy.ext.asyncio").create_async_engine
    engine = engine(f"sqlite+aiosqlite:///{tmp_path}/app.db")

    def history_of(session_id):
        return sql.SQLChatMessageHistory(session_id, connection=engine)

    chain = with_memory(RunnableLambda(lambda sent: AIMessage(str(len(sent)))), store=history_of)
    for question in "ab":
        await chain.ainvoke(question, {"configurable": {"session_id": "s"}})
    assert texts(await history_of("s").aget_messages()) == ["a", "1", "b", "3"]
    await chain.window("s").aclear()
    assert await history_of("s").aget_messages() == []
    await engine.dispose()


def test_an_expired_key_takes_its_summary_with_it(need, redis):
    theirs = need(REDIS).RedisChatMessageHistory("expiring", redis.url(), ttl=600)
    history = over(theirs)
    history.add_messages(chat(40))
    assert "garden" in str(history.messages)
    assert theirs.redis_client.ttl(theirs.key) > 0
    theirs.redis_client.expireat(theirs.key, 1)
    history.add_messages([HumanMessage("Back again.")])
    assert texts(history.messages) == ["Back again."]
    theirs.redis_client.close()


def test_a_refused_login_is_a_store_error_with_no_password(need, redis):
    wrong = uuid.uuid4().hex

    def history_of(session_id):
        return need(REDIS).RedisChatMessageHistory(session_id, redis.url(wrong))

    with pytest.raises(StoreError) as caught:
        over(history_of).all_messages()
    assert wrong not in "".join(traceback.format_exception(caught.value))


@pytest.mark.filterwarnings("ignore:The `dict` method is deprecated")  # An older RedisChatStore calls it.
async def test_a_chat_store_holds_what_it_would_without_ctxwin(chat_store):
    chat_store.set_messages("k", chats(40))
    chat_store.set_messages("other", chats(1))
    summarizer, hello = Summarizer(), ChatMessage(content="Hello.")
    assert "Notes number" in str(texts(memory_over(chat_store, summarizer=summarizer).get()))
    calls, memory = len(summarizer.prompts), memory_over(chat_store, summarizer=summarizer)
    await memory.aput(ChatMessage(content="Hello.", additional_kwargs={"ctxwin": {"pinned": True}}))
    chat_store.add_message("k", ChatMessage(role="assistant", content="From elsewhere."))
    assert texts(await memory.aget())[-2:] == ["Hello.", "From elsewhere."]
    assert chat_store.get_messages("k")[:-1] == [*chats(40), hello]
    assert len(summarizer.prompts) == calls
    memory.set(chats(2))
    assert chat_store.get_messages("k") == chats(2)
    memory.reset()
    assert chat_store.get_keys() == ["other"]


async def test_an_async_only_chat_store_serves_async_calls():
    inner = SimpleChatStore()

    class AsyncOnly(SimpleChatStore):
        def get_messages(self, key):
            raise NotImplementedError

        async def aget_messages(self, key):
            return inner.get_messages(key)

        async def async_add_message(self, key, message):
            inner.add_message(key, message)

    memory = memory_over(AsyncOnly())
    await memory.aput_messages(chats(1))
    assert await memory.aget() == inner.get_messages("k") == chats(1)


def test_what_is_no_chat_store_is_refused():
    with pytest.raises(InvalidOptionError, match="BaseChatStore"):
        memory_over({})
