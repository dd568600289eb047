import pytest

from benchmarks import judge
from benchmarks.suite import tasks
from benchmarks.workday import workday


def test_each_planted_fact_is_said_once_and_not_in_its_question():
    day = workday(50, 100_000)
    text = judge.text(message for turn in day.turns for message in turn)
    assert len(day.turns) == 50
    assert {plant.kind for plant in day.plants} == {"setting", "fix", "lesson"}
    assert all(text.count(p.evidence) == 1 and p.evidence not in p.question for p in day.plants)


@pytest.mark.parametrize(("turns", "tokens", "most"), [(50, 100_000, 8000), (20, 40_000, 6000)])
def test_a_day_of_work_meets_its_target_and_keeps_every_fact(turns, tokens, most):
    outcome = tasks.session(workday(turns, tokens))
    assert outcome.whole >= tokens + 2000
    assert max(outcome.sizes) <= most
    assert outcome.missed == []


def test_a_new_session_on_5000_tokens_of_prompt_and_notes_takes_at_most_4000():
    outcome = tasks.next_session(workday(20, 40_000))
    assert outcome.whole >= 5000
    assert max(outcome.sizes) <= 4000


def test_a_memory_that_forgets_is_seen_to():
    outcome = tasks.session(workday(20, 40_000), "buffer", 6000)
    assert len(outcome.missed) > len(outcome.plants) / 2
