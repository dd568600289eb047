import logging

import pytest

from shared_core import BufferPolicy, CtxwinWarning
from tests.chats import Recorder, assert_sendable, chat, talk, user, window, words


def test_stats_follow_the_window_past_its_warning_and_its_budget():
    subject, seen = window(policy="buffer"), []
    for turns in (10, 8, 10):
        subject.add_many(chat(turns))
        stats = subject.stats()
        assert stats.tokens_left == max(0, 1000 - stats.tokens)
        assert stats.usage == stats.tokens / 1000
        seen.append((stats.warning, stats.within_budget))
    assert seen == [(False, True), (True, True), (True, False)]


def test_with_automatic_compaction_off_prompts_still_fit_and_no_model_is_called():
    summarizer = Recorder()
    subject = window(policy="summary", summarizer=summarizer, auto_compact=False)
    for prompt in talk(subject, chat(40)):
        assert_sendable(prompt, 1000)
    assert (subject.compactions(), summarizer.prompts) == ([], [])
    assert subject.compact().cause == "manual"
    assert len(summarizer.prompts) == 1


def test_the_threshold_can_be_moved():
    prompts = talk(window(policy=BufferPolicy(trigger=0.4)), chat(40))
    assert 350 < max(prompt.tokens for prompt in prompts) <= 403


def test_a_dry_run_foretells_the_compaction_and_stores_nothing():
    summarizer = Recorder()
    subject = window(policy="summary", summarizer=summarizer)
    subject.add_many(chat(30))
    head, dry = subject.head(), subject.compact(dry_run=True)
    assert (subject.head(), summarizer.prompts) == (head, [])
    assert subject.compact(background=True) is None
    assert subject.flush(30)
    (real,) = subject.compactions()
    assert (real.messages_before, real.messages_after) == (dry.messages_before, dry.messages_after)
    assert (real.strategy, real.ratio) == ("TokenBudget", real.tokens_after / real.tokens_before)


def test_warnings_and_compactions_reach_the_callback_and_the_log_without_text(caplog):
    events = []
    subject = window(policy="summary", on_event=events.append, session_id="s1", user_id="u1")
    with caplog.at_level(logging.INFO, "ctxwin"):
        talk(subject, chat(20))
        with pytest.warns(CtxwinWarning):
            subject.build([user(words(3000))])
    assert [event.kind for event in events] == ["usage", "compaction", "warning"]
    assert [event.text for event in events] == caplog.messages
    assert (events[1].compaction, events[1].session_id, events[1].user_id) == (
        *subject.compactions(),
        "s1",
        "u1",
    )
    assert not any(word in caplog.text for word in ("harbour", "Note"))


def test_a_recall_reaches_the_callback_and_the_log_without_text(caplog):
    events = []
    memory = window(600, on_event=events.append)
    memory.add_many([user("My locker code is 7731."), *chat(60)])
    with caplog.at_level(logging.DEBUG, "ctxwin"):
        memory.build([user("What is my locker code?")])
    (event,) = [event for event in events if event.kind == "recall"]
    assert (event.recalled[0].session_id, event.recalled[0].seq) == (memory.session_id, 1)
    assert f"1 ({event.recalled[0].score:.2f})" in event.text
    assert event.text in caplog.messages
    assert "7731" not in caplog.text + repr(event.text)


def test_an_async_callback_is_awaited_and_a_broken_one_fails_no_turn(caplog):
    kinds = []

    async def record(event):
        kinds.append(event.kind)
        raise RuntimeError

    talk(window(on_event=record), chat(20))
    assert "compaction" in kinds
    assert "on_event raised RuntimeError" in caplog.text
