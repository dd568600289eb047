"""`rewind` drops the newest turns, and leaves the session as it was before them."""

import asyncio

import pytest

from shared_core.errors import InvalidOptionError
from tests.chats import assistant, calls, chat, result, system, talk, text_of, user, window


def test_a_turn_goes_with_its_tool_steps_and_is_returned():
    subject = window()
    kept = subject.add_many([system(), *chat(2)])
    last = subject.add_many([user("Find the walrus."), calls("a"), result("a"), assistant()])
    assert subject.rewind() == last
    assert subject.history() == kept
    assert subject.search("walrus") == []
    assert subject.rewind(0) == []
    assert asyncio.run(subject.arewind(99)) == kept[1:]
    assert subject.rewind() == []
    assert subject.history() == kept[:1]


@pytest.mark.parametrize("turns", [-1, 1.5, "1", True, None])
def test_a_bad_count_is_refused(turns):
    with pytest.raises(InvalidOptionError, match="turns"):
        window().rewind(turns)


def test_regenerating_calls_no_summarizer_and_sends_the_same_prompt():
    requests = []
    subject = window(summarizer=lambda prompt: requests.append(prompt) or f"Notes {len(requests)}.")
    messages = chat(70)
    for question, answer in zip(messages[::2], messages[1::2], strict=True):
        subject.add(question)
        sent = text_of(subject.build(query=""))
        subject.add(answer)
        paid = len(requests)
        subject.add(subject.rewind()[0])
        assert text_of(subject.build(query="")) == sent
        assert len(requests) == paid
        subject.add(answer)
    assert len(requests) > 2


def test_rewinding_past_a_summary_takes_the_text_out_of_it_and_keeps_older_ones_and_pins():
    subject = window()
    early = subject.add(user("The gate code is 9921."))
    talk(subject, chat(60))
    older = subject.head().checkpoint
    talk(subject, [user("My booking reference is ZQ7-4410."), assistant(), *chat(60, start=60)])
    subject.pin(early)
    assert "ZQ7-4410" in text_of(subject.build(query=""))
    subject.rewind(61)
    assert subject.head().checkpoint >= older > 0
    prompt = subject.build(query="booking reference")
    assert "ZQ7" not in text_of(prompt)
    assert early.seq in [message.seq for message in prompt.messages]


def test_the_first_turn_of_a_new_session_goes_without_the_summary_that_it_was_given():
    old = window()
    talk(old, [user("My booking reference is ZQ7-4410."), assistant()])
    new = old.new_session()
    new.add_many(chat(1))
    new.rewind()
    assert "ZQ7-4410" in text_of(new.build([user()]))
    old.rewind()
    assert "ZQ7" not in text_of(new.build([user()]))
