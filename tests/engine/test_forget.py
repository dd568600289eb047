import pytest

from shared_core import InvalidOptionError, Message
from tests.chats import Recorder, assert_sendable, assistant, calls, chat, result, talk, text_of, user, window
from tests.stores.fixtures import store  # noqa: F401

SECRET = "My name is Ysolde and my locker is LK-90412."


def test_a_forgotten_message_is_in_no_prompt_search_or_earlier_context(store):  # noqa: F811
    subject, other = window(store=store), window(store=store)
    talk(subject, [*chat(30), user(SECRET), assistant(), *chat(100, start=30)])
    question = [user("Which locker is mine, and what is my name?")]
    assert "LK-90412" in text_of(other.build(question))
    assert subject.forget(subject.search("locker")[0].message, 9999) == 1
    past = [subject.prompt_at(n) for n in range(1, subject.head().checkpoint + 1)]
    for prompt in (subject.build(question), other.build(question), other.build(), *past):
        assert "Ysolde" not in text_of(prompt)
        assert "90412" not in text_of(prompt)
    assert other.search("Ysolde locker") == []
    assert [m.seq for m in other.history()] == [n for n in range(1, 263) if n != 61]


def test_forgetting_drops_a_models_prose_and_calls_no_model():
    summarizer = Recorder("The user is Ysolde.")
    subject = window(policy="summary", summarizer=summarizer)
    talk(subject, [user(SECRET), assistant(), *chat(60)])
    made = len(summarizer.prompts)
    subject.forget(1)
    assert "Ysolde" not in text_of(subject.build())
    assert len(summarizer.prompts) == made


def test_forgetting_a_recent_message_keeps_the_summary():
    subject = window(policy="summary", summarizer=Recorder("Kept prose."))
    talk(subject, [*chat(60), user(SECRET), assistant()])
    subject.forget(121)
    assert "Kept prose." in text_of(subject.build())
    assert subject.add(user()).seq == 123


@pytest.mark.parametrize("seq", [1, 2, 3])
def test_a_prompt_stays_valid_with_part_of_a_step_forgotten(seq):
    subject = window()
    subject.add_many([user(), calls("a"), result("a"), assistant(), user()])
    subject.forget(seq)
    assert_sendable(subject.build(), 1000)


def test_only_a_stored_message_can_be_forgotten():
    with pytest.raises(InvalidOptionError, match="not a stored one"):
        window().forget(Message("user", "x"))


def test_clear_keeps_the_figures_unless_told(store):  # noqa: F811
    subject = window(store=store)
    talk(subject, chat(40))
    events = subject.compactions()
    subject.clear()
    assert subject.compactions() == events != []
    subject.clear(compactions=True)
    assert (subject.compactions(), subject.build().messages) == ([], ())


@pytest.mark.parametrize("policy", ["buffer", "summary"])
@pytest.mark.parametrize("undo", [lambda w: w.forget(100), lambda w: w.replace(w.history()[:99])])
def test_a_late_pin_outlasts_a_return_to_an_older_checkpoint(policy, undo):
    subject = window(policy=policy)
    talk(subject, chat(80))
    subject.pin(1)
    undo(subject)
    assert 1 in [message.seq for message in subject.build().messages]
