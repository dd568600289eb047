import pytest

from shared_core import InvalidOptionError
from shared_core.fitting import Fitter
from tests.chats import MODEL, Recorder, assert_sendable, assistant, chat, system, text_of, user, words


def fitter(**options):
    return Fitter(**{"max_tokens": 1000, "model": MODEL, "policy": "summary", **options})


def test_a_growing_list_is_summarised_once_even_if_its_system_prompt_changes():
    summarizer, log = Recorder(), chat(60)
    subject = fitter(summarizer=summarizer)
    for end in range(1, len(log), 2):
        prompt = subject.fit([system(f"It is minute {end}."), *log[:end]])
        assert_sendable(prompt, 1000)
        assert prompt.to_openai()[0] == system(f"It is minute {end}.")
        assert prompt.messages[-1].seq == end + 1
    assert sum(log[0]["content"] in prompt for prompt in summarizer.prompts) == 1


def test_a_fork_shares_the_summary_of_its_prefix_and_nothing_after():
    summarizer, log = Recorder(), chat(40)
    subject = fitter(summarizer=summarizer)
    subject.fit([*log, user("Take the left road.")])
    made = len(summarizer.prompts)
    shown = text_of(subject.fit([*log, user("Take the right road.")]))
    assert len(summarizer.prompts) == made
    assert "left" not in shown


def test_interleaved_conversations_do_not_mix():
    subject = fitter()
    for turns in (30, 40, 50):
        for name, other in (("Ysolde", "Tamsin"), ("Tamsin", "Ysolde")):
            shown = text_of(subject.fit([system(), user(f"My name is {name}."), assistant(), *chat(turns)]))
            assert name in shown
            assert other not in shown


def test_the_lists_own_system_prompt_is_counted():
    assert_sendable(fitter().fit([system(words(500)), *chat(40), user()]), 1000)


def test_a_store_is_refused():
    with pytest.raises(InvalidOptionError, match="store"):
        fitter(store="chat.db")
