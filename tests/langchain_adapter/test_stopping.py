"""Stopping a stream, and regenerating a reply."""

import asyncio
from contextlib import aclosing, closing

import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessageChunk
from langchain_core.runnables import RunnableGenerator
from langchain_core.runnables.utils import AddableDict

from langchain_ctxwin import ContextWindowHistory, with_memory
from shared_core.errors import InvalidOptionError
from tests.langchain_adapter.support import KEYS, chatter, pairs, session

QUESTION = "My locker code is 7731."
ASKED = ("user", QUESTION)


def streaming(*steps, **options):
    """A chain that gives these chunks. It raises at an error, and waits for ever at None."""

    def chunks(_):
        for step in steps:
            if isinstance(step, Exception):
                raise step
            yield step

    async def achunks(_):
        for step in chunks(_):
            if step is None:
                await asyncio.Event().wait()
            yield step

    return with_memory(RunnableGenerator(chunks, achunks), keep_stopped=True, **options)


def stored(chat):
    return pairs(chat.window("s").history())


def read(chat, count, mode, input=QUESTION):
    """Take `count` chunks, then close the stream."""

    async def aread():
        async with aclosing(chat.astream(input, session())) as stream:
            return [await anext(stream, None) for _ in range(count)]

    if mode == "async":
        return asyncio.run(aread())
    with closing(chat.stream(input, session())) as stream:
        return [next(stream, None) for _ in range(count)]


modes = pytest.mark.parametrize("mode", ["sync", "async"])


@modes
@pytest.mark.parametrize("keep", [True, False])
def test_a_closed_stream_keeps_what_was_read_only_with_the_option(llm, mode, keep):
    chat = with_memory(llm, keep_stopped=keep)
    shown = "".join(chunk.content for chunk in read(chat, 2, mode))
    assert shown
    assert stored(chat) == ([ASKED, ("assistant", shown)] if keep else [])


@modes
@pytest.mark.parametrize("count", [2, 3], ids=["closed at the end", "exhausted"])
def test_a_whole_stream_is_stored_once(mode, count):
    chat = streaming("Not", "ed.")
    read(chat, count, mode)
    assert stored(chat) == [ASKED, ("assistant", "Noted.")]


@modes
@pytest.mark.parametrize(
    ("before", "kept"),
    [([], []), ([AIMessageChunk("")], []), (["Not"], [ASKED, ("assistant", "Not")])],
    ids=["at once", "after an empty chunk", "after text"],
)
def test_a_failure_stores_nothing_unless_text_was_shown(mode, before, kept):
    chat = streaming(*before, ConnectionError("down"))
    with pytest.raises(ConnectionError):
        read(chat, 5, mode)
    assert stored(chat) == kept


def test_a_cancelled_task_keeps_what_it_read():
    chat = streaming("Not", None)

    async def main():
        started = asyncio.Event()

        async def reader():
            async for _ in chat.astream(QUESTION, session()):
                started.set()

        task = asyncio.create_task(reader())
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert stored(chat) == [ASKED, ("assistant", "Not")]


def test_half_a_tool_call_is_not_stored():
    half = AIMessageChunk("", tool_call_chunks=[{"name": "pay", "args": '{"sum": 1', "id": "a", "index": 0}])
    chat = streaming(AIMessageChunk("Paying."), half, half)
    read(chat, 2, "sync")
    assert stored(chat) == [ASKED, ("assistant", "Paying.")]
    assert not chat.window("s").history()[-1].tool_calls


@pytest.mark.parametrize(("count", "reply"), [(2, []), (3, [("assistant", "Not")])])
def test_retrieved_text_is_not_taken_for_the_reply(count, reply):
    parts = [{"input": QUESTION}, {"context": [Document("Lockers.")]}, {"answer": "Not"}, {"answer": "ed."}]
    chat = streaming(*map(AddableDict, parts), **KEYS, output_messages_key="answer")
    read(chat, count, "sync", {"input": QUESTION})
    assert stored(chat) == [ASKED, *reply]


def test_the_option_is_checked(llm):
    with pytest.raises(InvalidOptionError, match="keep_stopped"):
        with_memory(llm, keep_stopped="yes")


def test_regenerating_sends_the_same_request(llm, server):
    chat = with_memory(llm)
    chat.invoke("Hello.", session())
    chat.invoke(QUESTION, session())
    chat.invoke(chat.window("s").rewind()[0].text, session())
    assert server.requests[-1]["messages"] == server.requests[-2]["messages"]


def test_a_history_shows_a_rewind():
    history = ContextWindowHistory()
    history.add_messages(chatter(2))
    assert len(history.messages) == 4
    history.window.rewind()
    assert len(history.messages) == 2
