import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared_core.transcripts import TranscriptError, read_conversations

CALL = {"id": "c1", "type": "function", "function": {"name": "tide", "arguments": '{"port": "Brest"}'}}
CHAT = [
    {"role": "user", "content": "Marée à Brest?\u2028潮汐 🌊"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": "06:12", "tool_call_id": "c1"},
]
OTHER = [{"role": "user", "content": "Hello"}]
TOOL = {"type": "function", "function": {"name": "tide", "parameters": {"type": "object"}}}


def lines(values, end="\n"):
    return "".join(json.dumps(value, ensure_ascii=False) + end for value in values)


def read(data):
    conversations = read_conversations(data if isinstance(data, bytes) else data.encode())
    return [[message.to_openai() for message in found.messages] for found in conversations]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CHAT),
        json.dumps(CHAT, indent=2),
        json.dumps({"model": "gpt-4o", "messages": CHAT}),
        json.dumps({"request": {"body": {"messages": CHAT}}}),
        json.dumps([{"run": 1, "tags": ["a"], "dialogue": CHAT}]),
        lines(CHAT),
        lines(CHAT, "\r\n"),
        lines(CHAT, "\r"),
        "\n \n" + lines(CHAT, "\n\n\t\n"),
        lines(CHAT, "\n\ufeff"),
    ],
)
def test_one_conversation_reads_alike_in_every_wrapping(text):
    assert read(text) == [CHAT]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([CHAT, OTHER]),
        json.dumps([{"messages": CHAT}, {"messages": OTHER}]),
        json.dumps({"conversations": [{"log": CHAT}, {"log": OTHER}]}),
        json.dumps({"monday": CHAT, "tuesday": OTHER}),
        lines([CHAT, OTHER]),
        lines([{"messages": CHAT}, {"messages": OTHER}]),
    ],
)
def test_several_conversations_stay_apart(text):
    assert read(text) == [CHAT, OTHER]


def test_a_flat_log_is_split_by_the_conversation_that_each_message_names():
    log = [{"session_id": s, "role": "user", "content": text} for s, text in ("a1", "b2", "a3")]
    assert [[m["content"] for m in found] for found in read(lines(log))] == [["1", "3"], ["2"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_unicode_encodings_read_with_or_without_a_byte_order_mark(encoding, mark):
    assert read((mark + lines(CHAT, "\r\n")).encode(encoding)) == [CHAT]


def test_a_request_body_brings_its_tools_and_system_prompt():
    body = {"system": "Be brief.", "messages": OTHER, "tools": [TOOL]}
    (found,) = read_conversations(json.dumps(body).encode())
    assert found.tools == (TOOL,)
    assert [(m.role, m.text) for m in found.messages] == [("system", "Be brief."), ("user", "Hello")]


def test_role_names_may_be_spelled_as_people_do():
    text = lines({"role": role, "content": "x"} for role in ("System", "Human:", "\uff21\uff29", " USER "))
    assert [m["role"] for m in read(text)[0]] == ["system", "user", "assistant", "user"]


@pytest.mark.parametrize(
    ("data", "start"),
    [
        (b" \n", "the file is empty"),
        (b"[]", "the file holds no messages"),
        (b"Dear diary", "line 1: expected JSON, or turns"),
        (b'[{"role": "user", "content": "a"},\n {"role": user}]', "line 2, column 11: not JSON"),
        (lines(OTHER) + '\n{"role":\n"user",', "line 3: the file ends inside"),
        (lines(OTHER).encode() + b'{"role": "user", "content": "caf\xe9"}', "line 2: byte 0xe9 is not valid"),
        (lines([*OTHER, {"role": "narrator", "content": "x"}]), "line 2: role must be one of"),
        (lines([*OTHER, {"content": "x"}]), "line 2: role is missing"),
        (lines([*OTHER, {"role": "assistant", "text": "x"}]), "line 2: content is missing"),
        (lines([OTHER, [*OTHER, 7]]), "line 2, [1]: a message must be an object"),
        (
            json.dumps([{"log": OTHER}, {"log": [{"role": "tool", "content": ""}]}]),
            "[1].log[0]: tool_call_id is missing",
        ),
        (json.dumps([{"log": OTHER}, {"note": "x"}]), "[1]: expected a list of messages"),
        (json.dumps({"messages": OTHER, "tools": "all"}), "tools: must be a list of tool schemas"),
        (
            json.dumps([{"role": "user", "content": [{"type": "tool_result"}]}]),
            "[0]: content[0] is a tool_res",
        ),
        ('{"role": "user", "content": "a", "content": "b"}', "line 1: the key 'content' stands twice"),
        pytest.param("[" * 100_000, "line 1: the", id="deep"),
    ],
)
def test_anything_else_is_refused_with_the_place_and_the_cause(data, start):
    with pytest.raises(TranscriptError) as error:
        read(data)
    assert str(error.value).startswith(start)
    assert "\n" not in str(error.value)


KEYS = st.sampled_from(["role", "content", "messages", "tools", "tool_calls", "type", "system", "id"])
JSON = st.recursive(
    st.sampled_from([None, True, 1, "user", "assistant", "text", *CHAT]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@pytest.mark.filterwarnings("ignore::shared_core.errors.CtxwinWarning")
@given(st.lists(JSON, max_size=3).map(lines) | st.binary(max_size=30))
def test_any_input_gives_messages_or_a_transcript_error(data):
    with suppress(TranscriptError):
        conversations = read(data)
        assert conversations
        assert all(conversations)
