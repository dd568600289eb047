import pytest

from shared_core import CtxwinWarning, InvalidOptionError
from shared_core.hosts import Fitter
from shared_core.hosts.thread_fitter import ThreadFitter
from shared_core.messages import as_messages
from shared_core.records import SessionKey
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


KEY = SessionKey("ada", "trip")


def threads(summarizer, **options):
    return ThreadFitter(
        {"max_tokens": 1000, "model": MODEL, "policy": "summary", "summarizer": summarizer, **options}
    )


def test_a_step_back_to_a_list_that_fitted_gives_it_whole():
    subject, log = fitter(), chat(60)
    for end in range(1, len(log), 2):
        subject.fit(log[:end])
    for end in range(1, 30, 2):
        assert subject.fit(log[:end]).to_openai() == log[:end]


def test_a_bookmark_gives_another_fitter_the_same_prompt_with_no_summarizer_call():
    log, later = as_messages([*chat(60), user()]), Recorder("Other notes.")
    first = threads(Recorder()).fit(KEY, log)
    assert threads(later).fit(KEY, log, first.bookmark).prompt.messages == first.prompt.messages
    assert later.prompts == []


def test_a_bookmark_is_dropped_once_a_message_under_it_changes():
    log = [*chat(60), user()]
    bookmark = threads(Recorder("Stale notes.")).fit(KEY, as_messages(log)).bookmark
    log[2] = user("Something else.")
    assert "Stale" not in text_of(threads(Recorder()).fit(KEY, as_messages(log), bookmark).prompt)


@pytest.mark.parametrize("bookmark", ["ctxwin1:AAAA", "ctxwin9:é", {"a": 1}])
def test_a_damaged_bookmark_costs_a_summary_and_a_warning(bookmark):
    with pytest.warns(CtxwinWarning, match="cannot be read"):
        fitted = threads(Recorder()).fit(KEY, as_messages([*chat(60), user()]), bookmark)
    assert "They compared notes." in text_of(fitted.prompt)


def test_users_with_the_same_messages_share_no_summary():
    summarizer, log = Recorder("For Ada."), as_messages([*chat(60), user()])
    subject = threads(summarizer)
    subject.fit(KEY, log)
    summarizer.reply = "For Bo."
    assert "For Ada." not in text_of(subject.fit(KEY._replace(user_id="bo"), log).prompt)
