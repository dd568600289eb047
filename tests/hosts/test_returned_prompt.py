import pytest

from shared_core import BufferPolicy, ContextWindow, Message
from shared_core.hosts.returned_prompt import Receipt, set_history

NEW = Message("user", "Something new.")
CALL = {"id": "a", "type": "function", "function": {"name": "look", "arguments": "{}"}}


def chat(turns, first=0):
    return [
        Message(role, f"The {role} speaks about bed {n} of the garden.")
        for n in range(first, first + turns)
        for role in ("user", "assistant")
    ]


def window_of(log, policy="buffer"):
    window = ContextWindow(max_tokens=400, policy=policy, model="gpt-4o")
    window.add_many(log)
    return window


def hand_out(window, with_receipt):
    epoch, prompt = window.head().epoch, window.build()
    bare = [Message.from_openai(message) for message in prompt.to_openai()]
    return bare, Receipt(epoch, prompt.messages) if with_receipt else None


LOGS = {
    "chat": chat(50),
    "system and pin": [Message("system", "Be brief."), Message("user", "I am Ann.", pinned=True), *chat(50)],
    "open question": [*chat(50), Message("user", "What about bed 3?")],
    "cancelled call": [*chat(50), chat(1, 50)[0], Message("assistant", tool_calls=[CALL]), chat(1, 51)[0]],
    "shortened result": [
        *chat(1)[:1],
        Message("assistant", tool_calls=[CALL]),
        Message("tool", "A row of the table. " * 500, tool_call_id="a"),
    ],
    "repeats": chat(1) * 50,
}


@pytest.mark.parametrize("with_receipt", [True, False])
@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid", BufferPolicy(max_messages=4)])
@pytest.mark.parametrize("name", LOGS)
def test_a_window_adds_only_its_tail(name, policy, with_receipt):
    window = window_of(LOGS[name], policy)
    given, receipt = hand_out(window, with_receipt)
    set_history(window, [*given, NEW], receipt)
    assert window.history() == [*LOGS[name], NEW]


@pytest.mark.parametrize("with_receipt", [True, False])
def test_a_tail_is_stored_once_however_often_it_comes_back(with_receipt):
    window = window_of(chat(50))
    given, receipt = hand_out(window, with_receipt)
    window.add_many(chat(2, 50))
    for tail in (chat(1, 50), [NEW], [NEW, *chat(1, 70)], [NEW, *chat(1, 70)]):
        set_history(window, [*given, *tail], receipt)
    assert window.history() == [*chat(52), NEW, *chat(1, 70)]


@pytest.mark.parametrize("with_receipt", [True, False])
def test_a_new_message_that_repeats_an_old_one_is_stored(with_receipt):
    window = window_of(chat(50))
    given, receipt = hand_out(window, with_receipt)
    window.add_many(chat(3, 50))
    set_history(window, [*given, chat(1, 52)[0]], receipt)
    assert window.history() == [*chat(53), chat(1, 52)[0]]


@pytest.mark.parametrize(
    ("log", "given"),
    [
        (chat(50), []),
        (chat(50), chat(3, 90)),
        (chat(50), chat(5)),
        (chat(50), chat(49)),
        (chat(50), chat(1, 49)),
        (chat(50), chat(49, 1)),
        (chat(50), [*chat(1, 20)[:1], NEW]),
        (chat(50), [*chat(6, 40), NEW, *chat(4, 46)[1:]]),
        (chat(6), chat(5, 1)),
        (chat(6), [*chat(2), *chat(3, 3)]),
    ],
)
def test_any_other_list_replaces_the_log(log, given):
    window = window_of(log)
    window.build()
    set_history(window, given)
    assert window.history() == given


def test_a_window_of_a_cleared_log_becomes_the_log():
    window = window_of(chat(50))
    given, receipt = hand_out(window, True)
    window.clear()
    set_history(window, given, receipt)
    assert window.history() == given
