import asyncio

import pytest

from shared_core import Guard, InvalidOptionError, MemoryStore
from tests.chats import assistant, calls, chat, result, system, user, window, words


@pytest.mark.parametrize(
    ("size", "rounds", "action", "cause"),
    [
        (0, 0, "continue", "40,000"),
        (39_999, 24, "continue", "39,999"),
        (40_000, 0, "compact", "40,000"),
        (70_000, 24, "compact", "70,000"),
        (70_001, 0, "new_session", "70,001"),
        (10, 25, "new_session", "round 25"),
    ],
)
def test_the_boundaries(size, rounds, action, cause):
    decision = Guard().decide(size, rounds)
    assert (decision.action, decision.size, decision.rounds) == (action, size, rounds)
    assert cause in decision.reason


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: Guard(compact_at=80_000), "advise_at"),
        (lambda: Guard(rounds=0), "rounds"),
        (lambda: Guard(advise_at="70k"), "advise_at"),
        (lambda: Guard().decide(-1), "size"),
        (lambda: Guard().decide(1, True), "rounds"),
        (lambda: Guard().check([]), "ContextWindow"),
    ],
)
def test_bad_input_is_named(call, name):
    with pytest.raises(InvalidOptionError, match=name):
        call()


@pytest.mark.parametrize("policy", ["buffer", "summary", "hybrid", "tiered", "task"])
def test_it_compacts_once_and_again_only_after_news(policy):
    subject, guard = window(20_000, policy=policy), Guard(100, 50_000)
    subject.add_many(chat(20, size=60))
    decision = guard.check(subject)
    assert decision.action == "compact" and subject.compactions()[0].ratio < 1
    # Under the task policy the size is that of one task's last turns, which a compaction leaves as they are.
    assert policy == "task" or subject.stats().tokens < decision.size
    assert guard.check(subject).action == "compact"
    assert len(subject.compactions()) == 1
    subject.add_many(chat(4, size=60, start=20))
    guard.check(subject)
    assert len(subject.compactions()) == 2


def test_pending_messages_count_and_a_small_session_is_left_alone():
    subject, guard = window(20_000), Guard(1000, 2000)
    subject.add_many(chat(5))
    assert guard.check(subject).action == "continue" and not subject.compactions()
    assert asyncio.run(guard.acheck(subject, [user(words(2100))])).action == "new_session"
    assert len(subject.history()) == 10


def test_a_round_is_an_answered_question_however_many_tools_it_takes():
    subject = window()
    subject.add_many([system(), user(), user(), calls("a"), result("a"), assistant(), user()])
    assert Guard().check(subject).rounds == 1
    subject.add(assistant())
    assert Guard().check(subject).rounds == 2
    subject.clear()
    assert Guard().check(subject).rounds == 0


def test_compacting_keeps_the_rounds_and_a_new_session_starts_with_none():
    subject = window()
    subject.add_many(chat(25))
    subject.pin(1)
    subject.pin(2)
    assert [Guard().check(subject).action for _ in range(2)] == ["new_session"] * 2
    decision = Guard().check(subject.new_session())
    assert (decision.action, decision.rounds) == ("continue", 0)


def test_a_later_check_reads_only_what_is_new_even_from_another_window():
    class Watched(MemoryStore):
        rows = 0

        def read(self, *arguments):
            found = super().read(*arguments)
            self.rows += len(found)
            return found

    store, guard = Watched(), Guard(rounds=1000)
    first = window(store=store)
    first.add_many(chat(300))
    first.build()
    guard.check(first)
    first.add_many(chat(1))
    store.rows = 0
    assert guard.check(window(store=store)).rounds == 301
    assert store.rows < 60


def test_it_takes_a_langchain_history():
    adapter = pytest.importorskip("langchain_ctxwin")
    history = adapter.ContextWindowHistory(model="gpt-4o", max_tokens=20_000, policy="summary")
    history.add_messages(chat(25))
    assert len(history.messages) == 50
    assert adapter.Guard().check(history).action == "new_session"
    assert len(history.messages) < 50
    with pytest.raises(InvalidOptionError, match=r"window\(session_id\)"):
        Guard().check(adapter.with_memory(lambda messages: "Hello.", model="gpt-4o"))


def test_it_takes_a_llamaindex_memory():
    adapter = pytest.importorskip("llamaindex_ctxwin")
    memory = adapter.ContextWindowMemory(model="gpt-4o", max_tokens=20_000, policy="summary")
    memory.window.add_many(chat(25))
    assert adapter.Guard().check(memory).action == "new_session"
    assert len(memory.get()) < 50
