import json

import pytest

from shared_core import CtxwinWarning, InvalidOptionError, MemoryStore
from tests.chats import assert_sendable, assistant, calls, result, text_of, user, window, words


def two_tools():
    step = calls("a", "b")
    step["tool_calls"][1]["function"] = {"name": "read_rules", "arguments": "{}"}
    return [user(), step, result("a", words(900, 1)), result("b", words(500, 2))]


def test_a_cap_holds_even_with_room_to_spare_and_for_its_tool_alone():
    subject = window(8000, tool_results={"look_up": 100})
    subject.add_many(two_tools())
    prompt = subject.build()
    capped, other = prompt.messages[-2:]
    assert subject.counter.message(capped) <= 100
    assert "stored whole as message 3" in capped.text
    assert other.text == words(500, 2)
    assert "over its tool's cap" in prompt.explain()


def test_an_exempt_result_stays_whole_while_its_neighbour_is_cut():
    subject = window(tool_results={"*": 800, "read_rules": "exempt"})
    subject.add_many(two_tools())
    prompt = subject.build()
    assert_sendable(prompt, 1000)
    assert prompt.messages[-1].text == words(500, 2)


def test_fitting_comes_before_an_exemption():
    subject = window(300, tool_results={"*": "exempt"})
    subject.add_many(two_tools())
    with pytest.warns(CtxwinWarning, match="exempt"):
        assert_sendable(subject.build(), 300)


def test_clearing_spares_the_steps_keeps_the_ids_and_survives_a_restart():
    options = {"policy": "summary", "store": MemoryStore(), "tool_results": {"look_up": "clear"}}
    subject = window(3000, **options)
    subject.add(user())
    for n in range(8):
        body = json.dumps({"order_id": f"ORD-7{n}31", "notes": words(400, n)})
        subject.add_many([calls(f"c{n}"), result(f"c{n}", body)])
        prompt = subject.build()
        assert prompt.messages[-1].text == body
    assert sum(bool(message.tool_calls) for message in prompt.messages) == 8
    assert "ORD-7031" in text_of(prompt)
    assert words(400, 0) not in text_of(prompt)
    subject.add(assistant())
    assert window(3000, **options).build().messages == subject.build().messages


@pytest.mark.parametrize("option", [["look_up"], {"look_up": "drop"}, {"look_up": 0}, {"look_up": True}])
def test_an_impossible_treatment_is_refused(option):
    with pytest.raises(InvalidOptionError, match="tool_results"):
        window(tool_results=option)
