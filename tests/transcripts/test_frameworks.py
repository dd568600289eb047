"""Files that the frameworks themselves write."""

import json

import pytest

from tests.transcripts.samples import ASK, REPLY, RESULT, SYSTEM, chat, read, sent


@pytest.fixture
def history():
    lc = pytest.importorskip("langchain_core.messages")
    return [
        lc.SystemMessage(SYSTEM),
        lc.HumanMessage(ASK),
        lc.AIMessage("", tool_calls=[{"id": "c1", "name": "tide", "args": {"port": "Brest"}}]),
        lc.ToolMessage(RESULT, tool_call_id="c1"),
        lc.AIMessageChunk(REPLY),
    ]


def test_langchains_dumps_are_read(history):
    from langchain_core.load import dumpd, dumps
    from langchain_core.messages import messages_to_dict

    lines = "\n".join(message.model_dump_json() for message in history)
    for value in (
        messages_to_dict(history),
        dumpd({"messages": history}),
        dumps(history, pretty=True),
        lines,
    ):
        (found,), notes = read(value)
        assert (sent(found), found.format, notes) == (chat(), "langchain", [])


@pytest.mark.filterwarnings("ignore")
def test_a_file_chat_message_history_is_read(history, tmp_path):
    histories = pytest.importorskip("langchain_community.chat_message_histories.file")
    histories.FileChatMessageHistory(str(path := tmp_path / "history.json")).add_messages(history)
    assert sent(read(path.read_bytes())[0][0]) == chat()


def test_a_call_that_langchain_also_holds_as_a_block_is_read_once(history):
    history[2].content = [{"type": "tool_use", "id": "c1", "name": "tide", "input": {"port": "Brest"}}]
    assert sent(read([message.model_dump() for message in history])[0][0]) == chat()


@pytest.fixture
def types():
    return pytest.importorskip("llama_index.core.base.llms.types")


@pytest.fixture
def dumped(types):
    messages = [
        types.ChatMessage(role=data.pop("role"), content=data.pop("content"), additional_kwargs=data)
        for data in chat()
    ]
    return [message.model_dump(mode="json") for message in messages]


def test_llamaindexs_chat_store_and_buffer_are_read(dumped):
    from llama_index.core.memory import ChatMemoryBuffer

    # With some releases of pydantic, LlamaIndex can dump a chat store only while it is empty.
    buffer = ChatMemoryBuffer(token_limit=99, tokenizer_fn=str.split).to_dict()
    store = buffer["chat_store"]
    store["store"] = {"ann": dumped, "bo": dumped}
    for value in (buffer, store, json.dumps(json.dumps(store))):
        found, notes = read(value)
        assert [(sent(one), one.format, one.id) for one in found] == [
            (chat(), "llamaindex", name) for name in ("ann", "bo")
        ]
        assert not notes


def test_llamaindexs_blocks_become_parts_and_calls(types):
    if not hasattr(types, "ToolCallBlock"):
        pytest.skip("this LlamaIndex has no tool call blocks")
    call = types.ToolCallBlock(tool_call_id="c1", tool_name="tide", tool_kwargs={"port": "Brest"})
    image = types.ImageBlock(url="https://example.com/a.png")
    messages = [
        types.ChatMessage(role="user", blocks=[types.TextBlock(text=ASK), image]),
        types.ChatMessage(role="assistant", blocks=[call]),
        types.ChatMessage(role="tool", content=RESULT),
    ]
    (found,), _ = read([message.model_dump(mode="json") for message in messages])
    assert found.messages[0].media == [
        {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
    ]
    assert sent(found)[1:] == chat()[2:4]
