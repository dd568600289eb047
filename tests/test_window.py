import asyncio
import subprocess
import sys

import pytest

from shared_core import (
    BudgetError,
    ContextWindow,
    InvalidMessageError,
    InvalidOptionError,
    MemoryStore,
    Message,
)
from tests.chats import Recorder, assistant, chat, system, talk, text_of, user, window, words


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"max_tokens": 0}, "max_tokens"),
        ({"max_tokens": "4000"}, "max_tokens"),
        ({"max_tokens": 100, "reserved_tokens": 100}, "reserved_tokens"),
        ({"policy": "windowed"}, "policy must be one of buffer"),
        ({"max_token": 5}, "Did you mean max_tokens"),
        ({"session_id": ""}, "session_id"),
        ({"user_id": 7}, "user_id"),
        ({"summarizer": "gpt-4o"}, "summarizer"),
        ({"store": 7}, "store"),
        ({"policy": "buffer", "long_term": True, "user_id": "u"}, "long_term"),
    ],
)
def test_an_impossible_option_is_refused_by_name(options, text):
    with pytest.raises(InvalidOptionError, match=text):
        ContextWindow(**options)


@pytest.mark.parametrize(
    ("message", "field"),
    [
        ({"content": "x"}, "role"),
        ({"role": "robot", "content": "x"}, "role"),
        ({"role": "user"}, "content"),
        ({"role": "user", "content": 7}, "content"),
        ({"role": "tool", "content": "x"}, "tool_call_id"),
        (assistant(tool_calls=[{"id": "a"}]), "function"),
        (user(created_at="yesterday"), "created_at"),
        (user(metadata={"handle": object()}), "metadata"),
        ("hello", "a message"),
    ],
)
def test_a_malformed_message_is_refused_with_its_whole_batch(message, field):
    subject = window()
    with pytest.raises(InvalidMessageError, match=rf"messages\[1\].*{field}"):
        subject.add_many([user(), message])
    assert subject.history() == []


def test_the_default_budget_is_the_window_less_a_reply():
    assert ContextWindow().budget == 128_000 - 4096
    assert ContextWindow(model="gpt-4", reserved_tokens=96).budget == 8192 - 4096 - 96


def test_no_edit_by_the_caller_reaches_the_log():
    subject, given = window(), user([{"type": "text", "text": "one"}], metadata={"tags": ["a"]})
    subject.add(given)
    given["content"][0]["text"] = "two"
    subject.build().to_openai()[0]["content"][0]["text"] = "three"
    with pytest.raises(TypeError):
        subject.history()[0].metadata["tags"].append("b")
    assert subject.history() == [Message("user", ["one"], metadata={"tags": ["a"]})]


def test_a_message_is_tokenised_once():
    seen = []
    subject = ContextWindow(
        max_tokens=400, policy="buffer", counter=lambda t: seen.append(t) or len(t.split())
    )
    log = chat(40)
    talk(subject, log)
    assert all(seen.count(message["content"]) == 1 for message in log)


def test_system_messages_become_one_and_a_repeat_is_sent_once():
    subject = window(system="Be brief.")
    subject.add_many([system("Use French."), user(), system("Use French."), system("No jokes."), user()])
    assert subject.build().to_openai() == [system("Be brief.\n\nUse French.\n\nNo jokes."), user(), user()]


def test_system_messages_that_pile_up_age_out_but_the_first_stays():
    subject = window(policy="buffer")
    subject.add(system("First rule."))
    for n in range(100):
        subject.add_many([user(), system(f"Status {n}: {words(10, n)}")])
        sent = subject.build().messages[0].text
        assert sent.startswith("First rule.")
        assert f"Status {n}:" in sent
    assert "Status 0:" not in sent


def test_a_pinned_message_stays_and_one_that_cannot_fit_is_refused():
    subject = window(policy="buffer")
    subject.add(user("Bill the Lisbon office.", pinned=True))
    assert all("Lisbon" in text_of(prompt) for prompt in talk(subject, chat(60)))
    for message in (user(words(900), pinned=True), system(words(900), pinned=True)):
        with pytest.raises(BudgetError, match="pinned"):
            subject.add(message)
    assert subject.stats().total_messages == 121


def test_a_system_prompt_that_can_never_fit_is_not_stored():
    subject = window()
    with pytest.raises(BudgetError, match="system prompt"):
        subject.add(system(words(2000)))
    assert subject.history() == []


def test_replace_keeps_the_checkpoints_of_what_is_unchanged():
    summarizer, log = Recorder(), chat(60)
    subject = window(policy="summary", summarizer=summarizer)
    talk(subject, log)
    made, edited = len(summarizer.prompts), [*log[:-1], assistant("Rewritten.")]
    subject.replace(edited)
    assert subject.build().messages[-1].text == "Rewritten."
    assert [message.to_openai() for message in subject.history()] == edited
    assert len(summarizer.prompts) == made


def test_replace_drops_the_summary_of_what_changed():
    subject, rest = window(policy="summary"), [assistant(), *chat(60)]
    talk(subject, [user("My name is Ysolde."), *rest])
    subject.replace([user("My name is Tamsin."), *rest])
    shown = text_of(subject.build())
    assert "Tamsin" in shown
    assert "Ysolde" not in shown


def test_stats_compact_and_clear():
    subject = window(policy="buffer")
    subject.add_many(chat(12))
    before = subject.stats()
    assert (before.messages, before.total_messages, before.compactions) == (24, 24, 0)
    event = subject.compact()
    assert (event.cause, event.messages_before) == ("manual", 24)
    assert subject.stats().messages == event.messages_after < 24
    assert subject.build().tokens == event.tokens_after
    subject.clear()
    assert (subject.history(), subject.build().messages, subject.compact()) == ([], (), None)


def test_explain_gives_reasons_and_no_message_text():
    subject = window(policy="summary", system="Be brief.")
    talk(subject, chat(60))
    table = subject.build([user()]).explain()
    assert all(
        word in table for word in ("system", "summarised", "kept", "pending", "free", "of 1,000 tokens")
    )
    assert "harbour" not in table


def test_an_estimate_holds_back_a_margin():
    margins = [line for line in ContextWindow(max_tokens=1000).build().ledger() if line.fate == "margin"]
    assert 0 < margins[0].tokens < 400


def test_sessions_and_users_are_apart_and_windows_see_each_others_writes():
    first = window(store=MemoryStore(), session_id="s", user_id="ann")
    first.build()
    first.for_session("s", "ann").add(user("kettle"))
    assert text_of(first.build()) == "kettle"
    for other in (first.for_session("s", "bo"), first.for_session("s"), first.for_session("t", "ann")):
        assert (other.history(), other.search("kettle")) == ([], [])


async def test_an_async_summarizer_runs_on_the_callers_loop():
    loops = []

    async def summarize(_prompt):
        loops.append(asyncio.get_running_loop())
        return "In short: notes."

    async with window(policy="summary", summarizer=summarize) as subject:
        await subject.aadd_many(chat(30))
        assert "In short: notes." in text_of(await subject.abuild())
        assert loops == [asyncio.get_running_loop()]
        await subject.aadd_many(chat(30))
        assert subject.build().compacted  # A sync call inside a running loop must not wait on that loop.
        assert len(await subject.ahistory()) == 120


def test_the_core_imports_nothing_optional():
    heavy = "{'tiktoken', 'typer', 'langchain_core', 'llama_index', 'numpy', 'psycopg'}"
    code = f"import sys, shared_core; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
