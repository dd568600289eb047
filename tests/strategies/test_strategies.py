import pytest

from shared_core import InvalidOptionError, Message, Priority, SlidingWindow, TokenBudget, WeightedVote
from tests.chats import assert_sendable, assistant, calls, chat, result, system, talk, text_of, user, window


def sent(strategy, log, budget=8000, **options):
    subject = window(budget, **{"policy": "buffer", "strategy": strategy, **options})
    subject.add_many(log)
    prompt = subject.build()
    assert_sendable(prompt, budget)
    return prompt.to_openai()


def test_a_sliding_window_sends_the_system_prompt_and_the_last_messages():
    log = [system(), *chat(10)]
    assert sent(SlidingWindow(6), log) == [log[0], *log[-6:]]
    assert sent(SlidingWindow(6, keep_system=False), log) == log[-6:]
    summary, *rest = sent(SlidingWindow(6), log[1:], policy="hybrid")
    assert (summary["content"][:9], rest) == ("<summary>", log[-6:])


def test_a_sliding_window_never_splits_a_step():
    log = [*chat(2), user("Go."), calls("a", "b"), result("a"), result("b"), assistant(), user("More.")]
    assert sent(SlidingWindow(4), log) == [user("Go."), assistant(), user("More.")]


def test_the_minimum_outranks_a_smaller_count_and_can_be_lifted():
    log = [*chat(5), user()]
    assert sent(SlidingWindow(1), log) == log[-3:]
    assert sent(SlidingWindow(1, keep_recent=1, min_messages=1), log) == log[-1:]
    assert sent(SlidingWindow(1, min_messages=7), log) == log[-7:]
    assert len(sent(SlidingWindow(1, min_messages=7), log, budget=60)) < 7


@pytest.mark.parametrize("target", [0.3, 0.9])
def test_a_token_budget_drops_the_oldest_down_to_its_share(target):
    prompts = talk(window(2000, policy="buffer", strategy=TokenBudget(target)), chat(80))
    after = [prompt.tokens / 2000 for prompt in prompts if prompt.compacted]
    assert after
    assert all(target - 0.04 < share <= target + 0.002 for share in after)


def test_the_usual_score_and_its_levels():
    log = [system("s" * 500), user("u" * 100), assistant(""), user("u" * 2000)]
    scores = Priority(3).scores(log)
    assert [s.score for s in scores] == pytest.approx([0.525, 0.51, 0.585, 0.94])
    assert [s.level for s in scores] == ["medium", "medium", "medium", "critical"]
    assert [s.position for s in Priority(3).scores(log, level="medium", best_first=True)] == [2, 0, 1]
    steps = Priority(3, scorer=lambda _m, position, _total: position / 5).scores([user()] * 5)
    assert [s.level for s in steps] == ["low", "low", "medium", "high", "critical"]


def urgent(message, position, total):
    assert isinstance(message, Message)
    assert 0 <= position < total
    return "URGENT" in message.text


def test_priority_keeps_the_best_and_the_last_two():
    log = [*chat(3), user("URGENT: the roof leaks."), assistant(), *chat(6)]
    assert sent(Priority(3, scorer=urgent), log) == [log[6], *log[-2:]]


def test_the_heavier_voter_wins_and_equal_texts_are_different_messages():
    log = [user("URGENT"), assistant("ok"), *[user("same"), assistant("ok")] * 5, user("last")]
    members = [Priority(4, scorer=urgent), SlidingWindow(5)]
    assert sent(WeightedVote(members, [3, 1], n=4), log) == [log[0], *log[-3:]]
    assert sent(WeightedVote(members, [1, 3]), log) == log[-5:]


class Broken:
    def __init__(self, survivors):
        self.survivors = survivors


@pytest.mark.parametrize("survivors", [lambda *_: 1 / 0, lambda *_: None, lambda *_: ["step"]])
def test_a_strategy_or_a_voter_that_fails_is_an_error_and_changes_nothing(survivors):
    for strategy in (Broken(survivors), WeightedVote([SlidingWindow(3), Broken(survivors)])):
        subject = window(strategy=strategy)
        subject.add_many(chat(40))
        with pytest.raises(InvalidOptionError, match=r"Broken\.survivors"):
            subject.build()
        assert (subject.stats().total_messages, subject.compactions()) == (80, [])


@pytest.mark.parametrize(
    ("make", "field"),
    [
        (lambda: SlidingWindow(0), "n must"),
        (lambda: TokenBudget(1.5), "target"),
        (lambda: Priority(3, scorer=1), "scorer"),
        (lambda: Priority(3).scores([], level="top"), "level"),
        (lambda: Priority(3, scorer=lambda *_: "high").scores([user()]), "scorer"),
        (lambda: WeightedVote([SlidingWindow(3)], [1, 2]), "weights"),
        (lambda: WeightedVote([SlidingWindow(3)], [-1]), "weights"),
        (lambda: WeightedVote([]), "strategies"),
        (lambda: window(strategy="priority"), "strategy"),
        (lambda: window(strategy=TokenBudget), "strategy"),
    ],
)
def test_an_impossible_setting_is_refused_by_name(make, field):
    with pytest.raises(InvalidOptionError, match=field):
        make()


def test_a_pin_brings_back_an_evicted_step_until_it_is_unpinned(tmp_path):
    with window(policy="buffer", store=tmp_path / "c.db") as subject:
        talk(subject, [user(), calls("a"), result("a", "Gate B12"), assistant(), *chat(40)])
        assert "Gate B12" not in text_of(subject.build())
        subject.pin(3)
        for prompt in [subject.for_session("default").build(), *talk(subject, chat(40))]:
            assert_sendable(prompt, 1000)
            assert "Gate B12" in [message.text for message in prompt.messages if message.role == "tool"]
        assert subject.history()[2].pinned
        subject.unpin(subject.history()[2])
        assert "Gate B12" not in text_of(talk(subject, chat(20))[-1])
        with pytest.raises(InvalidOptionError, match="no message 999"):
            subject.pin(999)
