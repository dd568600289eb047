import base64
import io
import json

import pytest
from llama_index.core.base.llms import types as li
from llama_index.core.base.llms.types import ChatMessage, TextBlock
from llama_index.llms.openai.utils import to_openai_message_dict

from llamaindex_ctxwin import ContextWindowMemory, InvalidMessageError
from llamaindex_ctxwin.messages import to_chat_message, to_message
from shared_core import Message
from tests.llamaindex_adapter.talk import calling, result, user
from tests.versions import FILE_IMAGES, NEW_BLOCKS, has, needs

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
DATA = base64.b64encode(b"%PDF-1.4 PAYLOAD and more").decode()
CALL = {"id": "a", "type": "function", "function": {"name": "look", "arguments": '{"at": "PAYLOAD"}'}}
TEXT = TextBlock(text="PAYLOAD")


def message(role, *blocks, **kwargs):
    return ChatMessage(role=role, blocks=list(blocks), additional_kwargs=kwargs)


def call_block(id="a", arguments='{"at": "PAYLOAD"}'):
    return li.ToolCallBlock(tool_call_id=id, tool_name="look", tool_kwargs=arguments)


MESSAGES = {
    **{role.value: message(role, TEXT) for role in li.MessageRole},
    "no blocks": message("user"),
    "no reply": message("assistant"),
    "empty text": message("assistant", TextBlock(text="")),
    "two texts": message("user", TEXT, TextBlock(text="")),
    "odd text": user("\ud800 \x00 <|endoftext|>"),
    "kwargs": message("user", TEXT, name="ann", trace={"ids": [1, None], "raw": b"\xff"}),
    "image": message("user", TEXT, li.ImageBlock(image=PNG.encode(), detail="low")),
    "linked image": message("user", li.ImageBlock(url="https://example.com/a.png")),
    "data url": message("user", li.ImageBlock(url=f"data:image/png;base64,{PNG}")),
    "audio": message("user", li.AudioBlock(audio=DATA.encode(), format="wav")),
    "linked audio": message("user", li.AudioBlock(url="https://example.com/a.mp3")),
    "document": message("user", li.DocumentBlock(data=DATA.encode(), title="Plan")),
    "linked document": message("user", li.DocumentBlock(url="https://example.com/a.pdf", title="Plan")),
    "call in kwargs": message("assistant", tool_calls=[CALL], other=1),
    "anthropic call": message("assistant", tool_calls=[{"id": "a", "name": "f", "input": {"q": "PAYLOAD"}}]),
    "function call": message("assistant", function_call=CALL["function"]),
}
if has(NEW_BLOCKS):
    MESSAGES |= {
        "video": message("user", li.VideoBlock(video=DATA.encode(), video_mimetype="video/mp4", fps=2)),
        "cache point": message("user", TEXT, li.CachePoint(cache_control=li.CacheControl(type="ephemeral"))),
        "citable": message("tool", li.CitableBlock(title="T", source="s", content=[TEXT]), tool_call_id="a"),
        "citation": message(
            "assistant",
            TextBlock(text="So it says."),
            li.CitationBlock(
                cited_content=TEXT, source="s", title="T", additional_location_info={"start": 1}
            ),
        ),
        "signed thinking": message(
            "assistant",
            li.ThinkingBlock(content="Hm.", num_tokens=3, additional_information={"signature": "s", "x": 1}),
            call_block(arguments={"at": "PAYLOAD"}),
            TextBlock(text="Looking."),
        ),
        "hidden thinking": message("assistant", li.ThinkingBlock(additional_information={"id": "r1"}), TEXT),
        "call with no id": message("assistant", call_block(None)),
        "call twice": message("assistant", call_block(), tool_calls=[{**CALL, "index": 0, "sig": "s"}]),
    }


@pytest.mark.parametrize("name", MESSAGES)
def test_a_message_comes_back_from_disk_as_it_was_given(name, tmp_path):
    options = {"store": tmp_path / "chat.db", "model": "gpt-4o"}
    with (memory := ContextWindowMemory(**options)).window:
        memory.put(MESSAGES[name])
    with (memory := ContextWindowMemory(**options)).window:
        assert memory.get_all() == [MESSAGES[name]]


@pytest.mark.parametrize("name", MESSAGES)
def test_content_is_stored_once(name):
    stored = to_message(MESSAGES[name])
    whole = json.dumps([stored.to_openai(), stored.native], default=repr)
    assert max(whole.count(content) for content in ("PAYLOAD", PNG, DATA)) <= 1


@pytest.mark.parametrize(
    "chat",
    [user("Hi"), pytest.param(calling("a"), marks=needs(NEW_BLOCKS)), result("a", "ok"), MESSAGES["image"]],
)
def test_an_ordinary_message_is_what_the_openai_client_sends_and_has_no_native_part(chat):
    assert to_message(chat).to_openai() == to_openai_message_dict(chat)
    assert not to_message(chat).native


@pytest.mark.parametrize(
    "sent",
    [
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "assistant", "content": None, "tool_calls": [{**CALL, "extra_content": {"sig": "s"}}]},
        {"role": "tool", "content": "", "tool_call_id": "a"},
        {
            "role": "user",
            "content": [
                {"type": "image_url", "image_url": {"url": "https://example.com/a", "detail": "low"}}
            ],
        },
        {
            "role": "user",
            "content": [{"type": "input_audio", "input_audio": {"data": DATA, "format": "wav"}}],
        },
    ],
)
def test_a_message_from_the_core_is_sent_as_it_was_stored(sent):
    assert to_openai_message_dict(to_chat_message(Message.from_openai(sent))) == sent


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image", "base64": PNG, "mime_type": "image/png"},
        {"type": "image", "source": {"type": "base64", "data": PNG, "media_type": "image/png"}},
        {"type": "input_image", "image_url": f"data:image/png;base64,{PNG}"},
    ],
)
def test_another_frameworks_image_can_be_sent(part):
    sent = to_openai_message_dict(to_chat_message(Message("user", [part])))
    sent["content"][0]["image_url"].pop("detail", None)  # Older clients add the default.
    assert sent["content"] == [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}]


def test_a_part_with_no_block_leaves_a_marker():
    chat = to_chat_message(Message("user", [{"type": "file", "file": {"file_id": "f1"}}]))
    assert chat.content == "[file left out]"


def test_an_image_outlives_its_file(tmp_path):
    path = tmp_path / "dot.png"
    path.write_bytes(base64.b64decode(PNG))
    chat = message("user", li.ImageBlock(path=path))
    stored = to_message(chat)
    assert to_chat_message(stored) == chat
    path.unlink()
    assert to_chat_message(stored).blocks[0].image == PNG.encode()


@needs(FILE_IMAGES)
def test_an_image_in_an_open_file_is_read_in():
    chat = message("user", li.ImageBlock(image=io.BytesIO(base64.b64decode(PNG))))
    assert to_chat_message(to_message(chat)).blocks[0].image == PNG.encode()


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ("Hi", "ChatMessage"),
        (user("Hi", lock=object()), "additional_kwargs"),
        (user("Hi", ctxwin={"pined": True}), "pinned"),
        (user("Hi", ctxwin={"created_at": "soon"}), "created_at"),
        (message("assistant", tool_calls=[{"id": "a"}]), "tool_calls"),
        (message("user", li.ImageBlock()), "blocks"),
    ],
)
def test_a_bad_message_is_named_and_its_batch_is_not_stored(bad, field):
    memory = ContextWindowMemory(model="gpt-4o")
    with pytest.raises(InvalidMessageError, match=rf"messages\[1\].*{field}"):
        memory.put_messages([user("Fine"), bad])
    assert memory.get_all() == []
