import json
from datetime import datetime, timezone

import pytest
from langchain_core.documents import Document
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    ChatMessage,
    FunctionMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
    message_to_dict,
)
from openai.types.chat import ChatCompletionMessage

from langchain_ctxwin import ContextWindowHistory, CtxwinWarning, InvalidMessageError
from langchain_ctxwin.convert import to_message, to_send
from shared_core import Message

ARGS = {"city": "Zürich-Oerlikon", "days": 2}
CALL = {"name": "look", "args": ARGS, "id": "a"}
RAW = {
    "id": "a",
    "type": "function",
    "function": {"name": "look", "arguments": '{"city":"Zürich-Oerlikon","days":2}'},
}
THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
USAGE = {"input_tokens": 3, "output_tokens": 4, "total_tokens": 7}
WITH_CALLS = {
    "parsed": AIMessage("", tool_calls=[CALL]),
    "raw": AIMessage("", additional_kwargs={"tool_calls": [RAW]}),
    "anthropic": AIMessage(
        [THINKING, {"type": "tool_use", "id": "a", "name": "look", "input": ARGS}, "Wait."], tool_calls=[CALL]
    ),
    "streamed": AIMessage(
        [{"type": "tool_use", "id": "a", "input": {}, "partial_json": RAW["function"]["arguments"]}],
        tool_calls=[CALL],
    ),
    "responses": AIMessage(
        [{"type": "function_call", "call_id": "a", "id": "fc_1", **RAW["function"]}], tool_calls=[CALL]
    ),
    "standard": AIMessage([{"type": "tool_call", **CALL}], tool_calls=[CALL]),
}
MESSAGES = {
    **WITH_CALLS,
    "named": HumanMessage("Hi", name="ada", id="m1", additional_kwargs={"tab": 3}),
    "empty list": AIMessage([]),
    "odd text": HumanMessage("\x00 <|endoftext|> \n"),
    "developer": SystemMessage("Rules", additional_kwargs={"__openai_role__": "developer"}),
    "reply": AIMessage(
        "Yes",
        id="lc_run-1",
        usage_metadata=USAGE,
        response_metadata={"model_name": "m", "logprobs": None},
        additional_kwargs={"refusal": None, "reasoning_content": "Because."},
    ),
    "invalid": AIMessage(
        "", tool_calls=[CALL], invalid_tool_calls=[{"name": None, "args": "{oops", "id": "b", "error": "bad"}]
    ),
    "no call id": AIMessage("", tool_calls=[{"name": "look", "args": {"at": (1, 2)}, "id": None}]),
    "bytes": ToolMessage("", tool_call_id="a", artifact={"png": b"\x89\x00"}, status="error", name="look"),
    "documents": ToolMessage("1", tool_call_id="a", artifact=[Document("Text", metadata={"page": 1})]),
    "images": HumanMessage(
        [
            "See",
            {"type": "image", "base64": "QUJD", "mime_type": "image/png"},
            {"type": "image", "source_type": "url", "url": "https://example.com/a.png"},
            {"type": "image_url", "image_url": {"url": "https://example.com/b.png", "detail": "low"}},
            {"cachePoint": {"type": "default"}},
        ]
    ),
    "chat": ChatMessage(role="critic", content="No."),
    "function": FunctionMessage(name="look", content="42"),
    "own field": HumanMessage("Hi", mood=["calm"]),
    "settings": HumanMessage(
        "Hi", additional_kwargs={"ctxwin": {"pinned": True, "created_at": "2024-05-01", "metadata": {"k": 1}}}
    ),
}


def fields(message):
    dump = message.model_dump()
    return type(message), {**dump, "id": None if len(dump["id"] or "") == 39 else dump["id"]}


@pytest.mark.parametrize("message", MESSAGES.values(), ids=MESSAGES)
def test_a_message_comes_back_from_disk_as_it_was_given(message, tmp_path):
    writer, reader = (ContextWindowHistory(store=tmp_path / "chat.db") for _ in range(2))
    writer.add_message(message)
    writer.close()
    assert [fields(m) for m in reader.all_messages()] == [fields(message)]
    reader.close()


@pytest.mark.parametrize(
    "message",
    [HumanMessage("Hi"), SystemMessage("Hi"), WITH_CALLS["parsed"], ToolMessage("1", tool_call_id="a")],
)
def test_a_plain_message_needs_no_native_part(message):
    assert to_message(message).native == {}


@pytest.mark.parametrize("message", WITH_CALLS.values(), ids=WITH_CALLS)
def test_a_call_is_stored_once_and_in_openai_form(message):
    stored = to_message(message)
    sent = stored.to_openai()
    assert "Oerlikon" not in repr(stored.native) + repr(sent["content"])
    assert [json.loads(call["function"]["arguments"]) for call in sent["tool_calls"]] == [ARGS]


def test_a_standard_image_block_is_usable_outside_langchain():
    stored = to_message(MESSAGES["images"])
    assert stored.content[1] == {"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}
    assert "QUJD" not in repr(stored.native)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("Hi", HumanMessage("Hi")),
        (("ai", "Hi"), AIMessage("Hi")),
        ({"role": "human", "content": "Hi"}, HumanMessage("Hi")),
        ({"role": "assistant", "tool_calls": [RAW]}, WITH_CALLS["parsed"]),
        ({"role": "assistant", "content": "", "tool_calls": [CALL]}, WITH_CALLS["parsed"]),
        (ChatCompletionMessage(role="assistant", tool_calls=[RAW]), WITH_CALLS["parsed"]),
        (message_to_dict(MESSAGES["reply"]), MESSAGES["reply"]),
        (MESSAGES["reply"].model_dump(), MESSAGES["reply"]),
        (AIMessageChunk("", tool_call_chunks=[{**CALL, "args": json.dumps(ARGS)}]), WITH_CALLS["parsed"]),
    ],
)
def test_every_form_of_message_is_taken(given, expected):
    assert fields(to_send(to_message(given))) == fields(expected)


def test_messages_from_another_framework_can_be_sent(llm, server):
    broken = {"id": "b", "type": "function", "function": {"name": "look", "arguments": "{oops"}}
    chat = [
        {"role": "developer", "content": "Rules"},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}], "name": "ada"},
        {"role": "assistant", "content": None, "tool_calls": [broken]},
        {"role": "tool", "content": "", "tool_call_id": "b"},
    ]
    nulls = {"role": "assistant", "content": "Done", "tool_calls": None, "audio": None, "function_call": None}
    llm.invoke([to_send(Message.from_openai(message)) for message in [*chat, nulls]])
    assert server.sent == [*chat, {"role": "assistant", "content": "Done"}]


def test_an_sdk_object_in_the_extra_fields_is_stored_as_data():
    sdk_call = ChatCompletionMessage(role="assistant", tool_calls=[RAW]).tool_calls[0]
    message = AIMessage("", tool_calls=[CALL], additional_kwargs={"tool_calls": [sdk_call]})
    assert to_send(to_message(message)).additional_kwargs == {"tool_calls": [RAW]}


def test_an_artifact_that_cannot_be_stored_is_described_with_a_warning():
    with pytest.warns(CtxwinWarning, match="range"):
        stored = to_message(ToolMessage("1", tool_call_id="a", artifact=range(3)))
    assert to_send(stored).artifact == "range(0, 3)"


def test_settings_reach_the_core_and_are_never_handed_to_a_model():
    stored = to_message(MESSAGES["settings"])
    assert (stored.pinned, stored.metadata) == (True, {"k": 1})
    assert stored.created_at.replace(tzinfo=timezone.utc) == datetime(2024, 5, 1, tzinfo=timezone.utc)
    assert to_send(stored).additional_kwargs == {}


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (7, "int"),
        (("wizard", "Hi"), "wizard"),
        ({"role": "tool", "content": "1"}, "tool_call_id"),
        ({"content": "Hi"}, "role"),
        (RemoveMessage(id="1"), "RemoveMessage"),
        (HumanMessage("Hi", additional_kwargs={"ctxwin": {"pin": True}}), "pinned"),
        (HumanMessage("Hi", additional_kwargs={"ctxwin": {"pinned": "yes"}}), "pinned"),
    ],
)
def test_a_malformed_message_is_named_and_its_batch_is_not_stored(bad, named):
    history = ContextWindowHistory()
    with pytest.raises(InvalidMessageError, match=rf"messages\[1\].*{named}"):
        history.add_messages(["Fine", bad])
    assert history.all_messages() == []
