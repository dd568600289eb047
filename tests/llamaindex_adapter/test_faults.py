"""Hard histories, each sent by the real client to a server that refuses unpaired tool messages."""

import base64
from concurrent.futures import ThreadPoolExecutor

import pytest
from llama_index.core.base.llms import types
from llama_index.core.base.llms.types import ChatMessage, ImageBlock, TextBlock
from openai.types.chat import ChatCompletionMessageToolCall

from llamaindex_ctxwin import ContextWindowMemory, CtxwinWarning
from tests.llamaindex_adapter.talk import MODEL, assistant, billed, calling, chat, result, texts, user
from tests.versions import NEW_BLOCKS, needs

SYSTEM = ChatMessage(role="system", content="Be brief.")


@pytest.fixture
def send(llm, server):
    def send(history, limit=400, **options):
        memory = ContextWindowMemory(chat_history=history, token_limit=limit, model=MODEL, **options)
        llm.chat(memory.get())
        assert billed(server.sent) <= limit
        assert memory.get_all() == history
        return server.sent

    return send


@pytest.mark.parametrize("limit", [40, 90, 200, 300, 1000])
def test_a_batch_of_calls_stays_or_goes_whole(send, limit):
    batch = [calling("a", "b"), result("a", "long " * 150), result("b", "short")]
    sent = send([user("Go"), *batch, assistant("Done"), user("Next")], limit)
    assert [m["tool_call_id"] for m in sent if m["role"] == "tool"] in ([], ["a", "b"])
    assert (sent[0]["role"], sent[-1]["content"]) == ("user", "Next")


def test_a_cancelled_call_gets_a_result_in_the_prompt_alone(send):
    sent = send([user("Go"), calling("a"), user("Stop")])
    assert [m["role"] for m in sent] == ["user", "assistant", "tool", "user"]


def test_a_reused_id_is_paired_by_position_and_a_stray_result_is_no_tool_message(send):
    turns = [m for text in ("one", "two") for m in (user("Go"), calling("a"), result("a", text))]
    sent = send([*turns, assistant("Done"), result("z", "stray"), user("Next")])
    assert [m["content"] for m in sent if m["role"] == "tool"] == ["one", "two"]


def test_a_huge_result_is_shortened_and_the_task_stays(send):
    sent = send([SYSTEM, user("Go"), calling("a"), result("a", "row " * 1200)])
    assert [m["content"] for m in sent[:2]] == ["Be brief.", "Go"]
    assert sent[-1]["content"].startswith("row row")


@needs(NEW_BLOCKS)
def test_huge_arguments_are_shortened_in_both_places_where_they_stand(send):
    arguments = '{"text": "' + "word " * 1200 + '"}'
    listed = [{"id": "a", "type": "function", "function": {"name": "save", "arguments": arguments}}]
    block = types.ToolCallBlock(tool_call_id="a", tool_name="save", tool_kwargs=arguments)
    for blocks in ([block], []):
        call = ChatMessage(role="assistant", blocks=blocks, additional_kwargs={"tool_calls": listed})
        assert len(send([user("Go"), call, result("a", "ok")])[1]["tool_calls"]) == 1


def test_the_task_outlasts_forty_tool_rounds(send):
    rounds = [m for n in range(40) for m in (calling(f"c{n}"), result(f"c{n}", "reading " * 10))]
    sent = send([SYSTEM, user("Check every bed."), *rounds])
    assert [m["role"] for m in sent[:2]] == ["system", "user"]
    assert {"role": "user", "content": "Check every bed."} in sent


def test_a_question_larger_than_the_window_is_shortened_with_a_warning(send):
    with pytest.warns(CtxwinWarning):
        assert send([user("why " * 2000)])[0]["content"].startswith("why why")
    assert send([user("why " * 2000), assistant("Because."), user("Oh.")])[-1]["content"] == "Oh."


def test_a_failing_summarizer_warns_and_loses_nothing(send, llm, server):
    server.reply = lambda body: "Fine." if body["messages"][-1]["content"] == "Next" else 400
    with pytest.warns(CtxwinWarning):
        assert "summary" in send([*chat(30), user("Next")], policy="summary", summarizer=llm)[0]["content"]


def test_empty_and_odd_text_is_sent_as_given(send):
    odd = "\x00 <|endoftext|>"
    sent = send([user(odd), calling("a"), result("a", "")])
    assert [m["content"] for m in sent] == [odd, None, ""]


def test_an_inline_image_is_not_priced_by_its_length(llm, server):
    image = b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + (64).to_bytes(4, "big") * 2 + bytes(range(256)) * 400
    message = ChatMessage(blocks=[TextBlock(text="Look."), ImageBlock(image=image)])
    llm.chat(ContextWindowMemory(chat_history=[message], token_limit=500, llm=llm).get())
    assert server.sent[0]["content"][1]["image_url"]["url"].endswith(base64.b64encode(image).decode())


@needs(NEW_BLOCKS)
def test_signed_thinking_and_sdk_objects_can_be_sent_after_a_restart(llm, server, tmp_path):
    call = {"id": "a", "type": "function", "function": {"name": "look", "arguments": "{}"}, "sig": "c2ln"}
    thinking = types.ThinkingBlock(content="Look first.", additional_information={"signature": "dGhpbms="})
    kwargs = {"tool_calls": [ChatCompletionMessageToolCall(**call)], "ctxwin": {"metadata": {"run": 1}}}
    reply = ChatMessage(role="assistant", blocks=[thinking], additional_kwargs=kwargs)
    options = {"store": tmp_path / "chat.db", "model": MODEL}
    ContextWindowMemory(chat_history=[user("Go"), reply, result("a", "ok")], **options).window.close()
    with (memory := ContextWindowMemory(**options)).window:
        window = memory.get()
    llm.chat(window)
    assert window[1].blocks == [thinking]
    assert server.sent[1] == {"role": "assistant", "content": None, "tool_calls": [call]}


def test_two_writers_lose_nothing(tmp_path):
    def write(name):
        with (memory := ContextWindowMemory(store=tmp_path / "chat.db", model=MODEL)).window:
            for n in range(50):
                memory.put(user(f"{name} {n}"))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, "ab"))
    with (memory := ContextWindowMemory(store=tmp_path / "chat.db", model=MODEL)).window:
        log = texts(memory.get_all())
    for name in "ab":
        assert [text for text in log if text[0] == name] == [f"{name} {n}" for n in range(50)]
