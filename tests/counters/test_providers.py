import base64
import json
import struct

import pytest
from pydantic import BaseModel

from shared_core import InvalidOptionError, Message, ToolCall, count_tokens
from shared_core.counters import CharCounter, count_texts, counter_for, token_breakdown

PROSE = "We are taking the morning ferry, and should be back before dinner. " * 10
PARAMETERS = {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]}
FUNCTION = {"name": "times", "description": "List departures", "parameters": PARAMETERS}
TOOL = {"type": "function", "function": FUNCTION}
SCHEMA = {"type": "json_schema", "json_schema": {"name": "trip", "schema": PARAMETERS}}
THINKING = {"type": "thinking", "thinking": "Tides.", "signature": "c2ln" * 500}
SIGNED = ToolCall("a", "times", extra={"extra_content": {"google": {"thought_signature": "c2ln"}}})


def image(width, height, **fields):
    png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height) + bytes(20)
    url = "data:image/png;base64," + base64.b64encode(png).decode()
    return {"type": "image_url", "image_url": {"url": url, **fields}}


def test_a_question_costs_about_what_claude_billed_for_it():
    # Recorded in pydantic-ai's test cassettes (MIT): 48 tokens, of which a thinking budget takes 29.
    question = [Message("user", "What is 1+1? Reply in one word.")]
    assert count_tokens(question, "claude-sonnet-4-5") == pytest.approx(48 - 29, abs=1)


@pytest.mark.parametrize(
    ("model", "ratio"), [("claude-opus-4-6", 1.10), ("claude-opus-4-7", 1.41), ("gemini-2.5-pro", 1.05)]
)
def test_text_is_scaled_by_the_generations_ratio(T, model, ratio):
    assert counter_for(model).text(PROSE) == pytest.approx(ratio * T(PROSE), abs=0.5)


def test_claudes_ratio_for_english_is_not_trusted_in_other_scripts(T):
    hindi = "हम सुबह की नाव से जाएँगे और रात के खाने से पहले लौट आएँगे।"
    assert counter_for("claude-opus-4-6").text(hindi) > 2 * T(hindi)


@pytest.mark.parametrize(
    ("model", "ratio", "published"),
    [("claude-3-5-haiku", 1.1, 264), ("claude-haiku-4-5", 1.1, 496), ("claude-opus-4-7", 1.41, 675)],
)
def test_tools_bring_claudes_hidden_prompt_in_either_format(T, model, ratio, published):
    native = {"type": "custom", "name": "times", "description": "List departures", "input_schema": PARAMETERS}
    expected = pytest.approx(3 + published + ratio * T(json.dumps(FUNCTION)), abs=0.5)
    assert count_tokens([], model, [TOOL]) == count_tokens([], model, [native]) == expected


def test_the_responses_api_has_its_own_layout(T):
    written = "namespace functions {\n\n// List departures\ntype times = (_: { port: string }) => any;"
    written += "\n\n} // namespace functions"
    assert count_tokens([], "gpt-5", [TOOL], api="responses") == 2 + 9 + T(written)
    assert count_tokens([], "openai/responses/gpt-4o", [TOOL]) == 3 + 3 + T(written)
    assert counter_for("claude", api="responses") is counter_for("claude")
    with pytest.raises(InvalidOptionError, match=r"^api"):
        counter_for("gpt-5", api="completions")


def test_a_response_schema_is_billed_without_the_overhead_of_tools(T):
    text = T('trip{"type":"object","properties":{"port":{"type":"string"}}}')
    counter = counter_for("gpt-5")
    assert count_tokens([], "gpt-5", response_format=SCHEMA) == counter.request([SCHEMA]) == 2 + 14 + text
    assert counter.request([SCHEMA], system=True) == 2 + 10 + text
    assert counter.request([TOOL, SCHEMA]) == counter.request([TOOL]) + 8 + text
    assert count_tokens([], "claude-opus-4-6", [SCHEMA]) == 3 + 135 + round(1.1 * T(json.dumps(PARAMETERS)))


def test_a_response_format_may_be_a_pydantic_class_or_have_no_schema():
    class Trip(BaseModel):
        port: str

    spelled = {"type": "json_schema", "name": "Trip", "schema": Trip.model_json_schema()}
    assert count_tokens([], "gpt-4o", response_format=Trip) == count_tokens([], "gpt-4o", [spelled]) > 17
    assert count_tokens([], "gpt-4o", response_format={"type": "json_object"}) == 3
    with pytest.raises(InvalidOptionError, match=r"^response_format"):
        count_tokens([], "gpt-4o", response_format="json")


@pytest.mark.parametrize(
    ("model", "part", "tokens"),
    [
        ("claude-opus-4-6", image(1000, 1000), 36 * 36),
        ("claude-opus-4-7", image(1920, 1080), 69 * 39),
        ("gemini-2.5-flash", image(384, 384), 258),
        ("gemini-2.5-flash", image(960, 540), 6 * 258),
        ("gemini-2.0-flash", image(960, 540), 1548),
        ("gemini-2.0-flash", image(100_000, 1), 12 * 258),
        ("gemini-3-pro", image(64, 64), 1120),
        ("gemini-3-pro", image(4000, 4000, detail="low"), 280),
    ],
)
def test_an_image_is_priced_by_its_providers_rule(model, part, tokens):
    assert token_breakdown([Message("user", [part])], model).media == tokens


@pytest.mark.parametrize(
    ("model", "fields", "added"),
    [
        ("claude-opus-5", {"content": [{"type": "redacted_thinking", "data": "c2ln"}]}, 900),
        ("gpt-5", {"content": [{"type": "reasoning", "encrypted_content": "c2ln"}]}, 900),
        ("gemini-3-pro", {"tool_calls": [SIGNED]}, 900),
        ("gemini-2.5-pro", {"tool_calls": [SIGNED]}, 0),
        ("gpt-5", {"content": "The reasoning is not sent back."}, 0),
        ("gpt-5", {"tool_calls": [ToolCall("a", "sign", '{"signature": "Ada"}')]}, 0),
    ],
)
def test_reported_reasoning_counts_only_where_it_is_replayed(model, fields, added):
    cost = counter_for(model).message
    assert (
        cost(Message("assistant", **fields, reasoning_tokens=900))
        == cost(Message("assistant", **fields)) + added
    )


def test_reported_reasoning_replaces_its_summary():
    assert counter_for("claude").message(Message("assistant", [THINKING], reasoning_tokens=900)) == 903


def test_a_character_counter_uses_the_users_numbers():
    counter = CharCounter(2.5, per_message=2, per_role={"system": 10}, per_request=1, margin=0.1)
    messages = [Message("system", "12345"), Message("user", "123456")]
    assert count_tokens(messages, counter=counter) == 1 + (2 + 2 + 10) + (3 + 2)
    assert counter.margin == 0.1
    assert len({c.name for c in (CharCounter(), CharCounter(3), CharCounter(per_role={"user": 1}))}) == 3


@pytest.mark.parametrize(
    "options",
    [
        {"chars_per_token": 0},
        {"chars_per_token": float("nan")},
        {"per_message": -1},
        {"per_role": {"human": 1}},
        {"per_role": {"user": 0.5}},
        {"margin": "wide"},
    ],
)
def test_an_impossible_number_is_named(options):
    with pytest.raises(InvalidOptionError, match=f"^{next(iter(options))}"):
        CharCounter(**options)


def test_a_batch_is_counted_text_by_text(T):
    assert count_texts(iter(["", PROSE]), "gpt-4o") == [0, T(PROSE)]
    for bad in (PROSE, ["a", None]):
        with pytest.raises(InvalidOptionError, match=r"^texts"):
            count_texts(bad)


CONVERSATION = [
    Message("system", "Be brief"),
    Message("user", [{"type": "text", "text": "Which port"}, image(1024, 1024)]),
    Message("assistant", tool_calls=[ToolCall("a", "times")]),
    Message("tool", "noon", tool_call_id="a"),
]


def test_a_breakdown_says_where_each_messages_tokens_go(T):
    found = token_breakdown(CONVERSATION, "gpt-4o")
    assert [(m.content, m.overhead, m.tools, m.media) for m in found.messages] == [
        (2, 4, 0, 0),
        (2, 4, 0, 765),
        (0, 4, 2 * T("times") + T("{}") + 5, 0),
        (T("noon"), 4, 0, 0),
    ]
    assert found.overhead == 3 + 4 * 4


@pytest.mark.parametrize("model", ["gpt-5", "claude", "gemini", "qwen", None])
def test_a_breakdown_adds_up_to_the_count(model):
    messages = [*CONVERSATION, Message("assistant", [THINKING, "Noon."], reasoning_tokens=40)]
    found = token_breakdown(messages, model, [TOOL], response_format=SCHEMA)
    assert found.total == count_tokens(messages, model, [TOOL, SCHEMA])
