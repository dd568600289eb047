import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared_core import InvalidMessageError, InvalidOptionError, Message, ToolCall, count_tokens
from shared_core.counters import counter_for

HI = {"role": "user", "content": "hi"}


def tool(name, description="", **parameters):
    return {
        "type": "function",
        "function": {
            "name": name,
            "description": description,
            "parameters": {"type": "object", **parameters},
        },
    }


def cost(message, model="gpt-4o"):
    return counter_for(model).message(message)


def test_a_tool_round_costs_what_openai_billed_for_it():
    # Recorded from gpt-4o-2024-08-06 in pydantic-ai's test cassettes (MIT).
    messages = [
        Message("user", "What is the weather in Paris? Use the tool."),
        Message("assistant", tool_calls=[ToolCall("c", "get_weather", '{"city":"Paris"}')]),
        Message("tool", "sunny in Paris", tool_call_id="c"),
    ]
    weather = tool("get_weather", properties={"city": {"type": "string"}}, required=["city"])
    assert count_tokens(messages, "gpt-4o-2024-08-06", [weather]) == 74


@pytest.mark.parametrize(
    ("model", "encoding", "request_", "call"),
    [("gpt-4", "cl100k_base", 3, 3), ("gpt-4o", "o200k_base", 3, 5), ("gpt-5", "o200k_base", 2, 11)],
)
def test_each_family_has_its_own_encoding_and_framing(T, model, encoding, request_, call):
    text = "お誕生日おめでとう"
    assert count_tokens([], model) == request_
    assert count_tokens([Message("user", text)], model) == request_ + 4 + T(text, encoding)
    one = 2 * T("look", encoding) + T("{}", encoding) + call
    calls = [ToolCall("a", "look"), ToolCall("b", "look")]
    assert cost(Message("assistant", tool_calls=calls[:1]), model) == 4 + one
    assert cost(Message("assistant", tool_calls=calls), model) == 4 + 2 * one + 18


def test_a_name_costs_according_to_the_role(T):
    assert cost(Message("user", "hi", name="ada_l")) == 5 + T("ada_l") + 1
    assert cost(Message("function", "hi", name="ada_l")) == 5 + T("ada_l") - 1
    assert cost(Message("tool", "hi", name="ada_l", tool_call_id="call_123456")) == 5


def test_empty_messages_cost_their_framing():
    assert cost(Message("assistant")) == cost(Message("tool", "", tool_call_id="a")) == 4


@pytest.mark.parametrize("model", ["gpt-4o", None])
def test_every_way_to_send_arguments_is_counted_once(model):
    words = {"note": "word " * 200}
    block = {"type": "tool_use", "id": "a", "name": "save", "input": words}
    call = ToolCall("a", "save", json.dumps(words))
    for message in (
        Message("assistant", tool_calls=[call]),
        Message("assistant", [block]),
        Message("assistant", [block], tool_calls=[call]),
        Message("assistant", extra={"function_call": {"name": "save", "arguments": call.arguments}}),
    ):
        assert 130 < cost(message, model) < 240


@given(st.lists(st.text(), max_size=3), st.lists(st.tuples(st.text(), st.text()), max_size=3))
def test_a_message_never_costs_less_than_its_text_and_calls(T, texts, calls):
    message = Message("assistant", texts, tool_calls=[ToolCall("a", *call) for call in calls])
    assert cost(message) >= 4 + T("\n".join(texts)) + sum(T(f"\n{name} {args}") for name, args in calls)


def test_tools_are_counted_as_openai_writes_them_out(T):
    seat = {"type": "object", "properties": {"row": {"type": "integer"}}, "required": ["row"]}
    tools = [
        tool(
            "book",
            "Book a seat\n\n  on a ferry ",
            properties={
                "port": {"type": "string", "description": "Where from"},
                "deck": {"enum": ["upper", "lower"], "default": "upper"},
                "seats": {"type": "array", "items": {"$ref": "#/$defs/Seat"}},
                "car": {"anyOf": [{"type": "boolean"}, {"type": "null"}], "default": None},
            },
            required=["port"],
            **{"$defs": {"Seat": seat}},
        ),
        tool("ping"),
    ]
    written = (
        "namespace functions {\n\n// Book a seat\n// on a ferry\ntype book = (_: {\n// Where from\n"
        'port: string,\ndeck?: "upper" | "lower", // default: upper\nseats?: { row: number }[],\n'
        "car?: boolean | null, // default: null\n}) => any;\n\ntype ping = () => any;\n\n"
        "} // namespace functions"
    )
    seen = []
    counter_for("gpt-4o", lambda text: seen.append(text) or 0).request(tools)
    assert seen[-1] == written
    assert counter_for("gpt-4o").request(tools) == 3 + 9 + T(written)
    assert count_tokens([{"role": "system", "content": "hi"}], "gpt-4o", tools) == 5 + 3 + 9 - 4 + T(written)
    multiline = written.replace("{ row: number }", "{\nrow: number,\n}")
    assert counter_for("gpt-5").request(tools, system=True) == 2 + 90 + T(multiline)


def test_a_tool_list_is_tokenised_once_until_it_is_edited():
    seen = []
    counter = counter_for(counter=lambda text: seen.append(text) or len(text))
    seen.clear()
    tools = [tool("ping")]
    assert counter.request(tools) == counter.request([tool("ping")])
    assert len(seen) == 1
    tools[0]["function"]["description"] = "12345"
    assert counter.request(tools) == counter.request([tool("ping")]) + 5


def test_schemas_that_refer_to_themselves_or_double_at_each_level_are_counted():
    defs = {f"d{n}": {"properties": {k: {"$ref": f"#/$defs/d{n + 1}"} for k in "ab"}} for n in range(40)}
    tree = tool(
        "tree", properties={"child": {"$ref": "#"}, "deep": {"$ref": "#/$defs/d0"}}, **{"$defs": defs}
    )
    assert count_tokens([], "gpt-4o", [tree]) > 1000


def test_flat_and_anthropic_tool_shapes_cost_the_same_as_the_nested_one():
    nested = tool("f", "Do it", properties={"x": {"type": "string"}})
    flat = nested["function"]
    anthropic = {"name": "f", "description": "Do it", "input_schema": flat["parameters"]}
    assert len({count_tokens([], "gpt-4o", [shape]) for shape in (nested, flat, anthropic)}) == 1


@pytest.mark.parametrize(
    ("tools", "named"),
    [
        ("search", "tools must be a list"),
        (tool("f"), "tools must be a list"),
        ([tool("f"), "g"], r"tools\[1\] must be a dict"),
        ([{"type": "function"}], r"tools\[0\] has no function name"),
        ([{"function": {"name": "f", "parameters": "x"}}], "parameters must be"),
        ([len], "found a builtin_function"),
    ],
)
def test_a_bad_tool_is_named(tools, named):
    with pytest.raises(InvalidOptionError, match=named):
        count_tokens([HI], "gpt-4o", tools)


def test_a_bad_message_is_named():
    with pytest.raises(InvalidMessageError, match=r"messages\[1\]: role"):
        count_tokens([HI, {"content": "x"}], "gpt-4o")
