"""A window whose summaries are written by the user's model."""

import re

import pytest

from shared_core import HybridPolicy, LLMSummarizer
from tests.chats import Recorder, assert_sendable, assistant, calls, chat, result, talk, text_of, user, window

FLIGHT = "I fly tomorrow. I paid $60 for it, and then $15 more."
MIGRATE = "Migrate the billing tables. Start with invoices. Then do refunds."


def filler(exchanges):
    pairs = ((user("OK, thanks."), assistant(f"The kitchen is quiet on day {n}.")) for n in range(exchanges))
    return [message for pair in pairs for message in pair]


def steps(count):
    return [m for n in range(count) for m in (calls(f"c{n}", page=n), result(f"c{n}", "row " * 100))]


def summary_of(subject):
    (text,) = [m.text for m in subject.build().messages if m.metadata.get("ctxwin") == "summary"]
    return text


def words_asked(prompt):
    return int(re.search(r"at most (\d+) words", prompt)[1])


def task_in(prompt):
    found = re.search(r"<open_task>\n(.*?)\n</open_task>", prompt, re.DOTALL)
    return found[1] if found else "No task."


@pytest.mark.parametrize("policy", ["summary", "hybrid", "tiered", "task"])
def test_each_request_to_the_model_has_the_open_task(policy):
    model = Recorder()
    talk(window(600, policy=policy, summarizer=model), [user(MIGRATE), *steps(30)])
    assert len(model.prompts) > 1
    assert all(MIGRATE in task_in(prompt) for prompt in model.prompts)


def test_the_task_stays_in_the_prompt_and_before_the_model_after_continue():
    model = Recorder("Read files.")
    opening = [user(MIGRATE), assistant("Paused."), user("continue")]
    prompts = talk(window(summarizer=model), [*opening, *steps(20)])
    assert all(MIGRATE in text_of(prompt) for prompt in prompts)
    assert {MIGRATE in task_in(prompt) for prompt in model.prompts} == {True}


@pytest.mark.parametrize("cause", ["manual", "options"])
def test_forgetting_a_task_that_never_left_the_prompt_drops_the_notes_that_read_it(cause):
    subject = window(4000, policy="buffer" if cause == "options" else "summary", summarizer=task_in)
    talk(subject, [*chat(200), user("Open locker Ysolde."), *steps(1)])
    task = subject.head().seq - 2
    if cause == "options":
        subject = window(4000, policy="summary", summarizer=task_in, store=subject.store)
    else:
        subject.compact()
    assert "Ysolde" in summary_of(subject)
    assert task in [message.seq for message in subject.build().messages]
    subject.forget(task)
    past = [subject.prompt_at(n) for n in range(1, subject.head().checkpoint + 1)]
    assert not any("Ysolde" in text_of(prompt) for prompt in (subject.build(), *past))


def test_the_model_reads_dates_and_has_a_hundred_words_in_a_small_window():
    model = Recorder("User booked a flight.")
    subject = window(summarizer=model)
    prompts = talk(subject, [user(FLIGHT, created_at="2025-03-01T09:00:00Z"), *filler(150)])
    assert f"<history>\n[Saturday 1 Mar 2025]\nuser: {FLIGHT}" in model.prompts[0]
    assert min(map(words_asked, model.prompts)) >= 100
    assert "Lessons:" in model.prompts[0]
    assert not re.search(r"(paid|then): \$", summary_of(subject))
    for prompt in prompts:
        assert_sendable(prompt, 1000)


def test_a_share_that_the_user_set_is_not_raised_and_gets_fewer_headings():
    model = Recorder()
    talk(window(policy=HybridPolicy(summary_tokens=80), summarizer=model), filler(150))
    assert max(map(words_asked, model.prompts)) <= 48
    assert "Lessons:" not in model.prompts[0]


@pytest.mark.parametrize("results", [None, {"*": "clear"}])
def test_notes_only_gives_the_models_notes_alone(results):
    summarizer = LLMSummarizer(Recorder("User booked a flight."), notes_only=True)
    subject = window(summarizer=summarizer, tool_results=results)
    talk(subject, [user(f"Always answer in French. {FLIGHT}"), *steps(20), *filler(150)])
    for number in range(1, subject.head().checkpoint + 1):
        assert "look_up(" not in text_of(subject.prompt_at(number))
    assert summary_of(subject).splitlines()[2:-1] == ["User booked a flight."]


def test_a_replys_reasoning_is_dropped_though_it_has_no_opening_tag():
    subject = window(600, summarizer=Recorder("Let me think what to keep.</think>User likes tea."))
    talk(subject, filler(60))
    assert summary_of(subject).splitlines()[2:-1] == ["User likes tea."]


@pytest.mark.filterwarnings("ignore:The summarizer failed")
def test_the_model_gets_its_notes_back_whole_after_an_outage():
    notes = " ".join(f"Fact {n} holds." for n in range(45))
    model = Recorder(notes)
    subject = window(policy="summary", summarizer=model)
    talk(subject, filler(60))
    model.reply = RuntimeError()
    talk(subject, [m for n in range(60) for m in (user(f"Never ship crate {n} on a Friday."), assistant())])
    model.reply, model.prompts = "Back.", []
    talk(subject, filler(60))
    assert notes in model.prompts[0]
