from datetime import datetime

import pytest

from shared_core import InvalidOptionError
from shared_core.policies import TaskPolicy
from shared_core.policies.tasks import TaskTypes
from tests.chats import assistant, chat, text_of, user, window


def day(**options):
    return window(**{"policy": "task", "clock": lambda: datetime(2026, 2, 27, 9), **options})


def tasks_after(subject, *messages):
    found = []
    for message in messages:
        subject.add_many([user(message) if isinstance(message, str) else message, assistant()])
        found.append(subject._engine.task())
    return found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We are deploying today.", ("DEPLOY", 0.8, "ops")),
        ("帮我部署 nginx", ("DEPLOY", 0.9, "ops")),
        ("今天股价怎么样", ("STOCK", 0.8, "stock")),
        ("Deploy the stock app.", ("DEPLOY", 0.7, "ops")),
        ("Remind me to call Ana.", ("REMIND", 0.8, None)),
        ("I am in Stockholm.", None),
        ("See this:\n```\ndocker ps\n```", None),
    ],
)
def test_the_score_counts_a_types_keywords_against_the_others(text, expected):
    assert TaskTypes().match(text) == expected


@pytest.mark.parametrize(
    "data", [[], {"a b": []}, {"A": "word"}, {"A": [""]}, {"A": {"notes": "../x"}}, {"A": {"note": "x"}}]
)
def test_bad_types_are_refused(data):
    with pytest.raises(InvalidOptionError):
        TaskPolicy(types=data)


def test_a_follow_up_stays_and_a_keyword_returns():
    texts = ["Hello.", "Check my portfolio.", "Deploy it.", "And then?", "看看股票", "New task: deploy B."]
    stock, deploy = "STOCK-20260227-001", "DEPLOY-20260227-002"
    assert tasks_after(day(), *texts) == [None, stock, deploy, deploy, stock, "DEPLOY-20260227-003"]


def test_the_caller_outranks_the_keywords_and_an_id_in_the_text_returns():
    given = [user("Deploy it.", metadata={"task": name}) for name in ("code", "STOCK-20250101-007", "t-9")]
    found = tasks_after(day(), *given, "Back to CODE-20260227-001.")
    assert found == ["CODE-20260227-001", "STOCK-20250101-007", "t-9", "CODE-20260227-001"]


def test_the_users_types_take_the_place_of_the_starter_set():
    subject = day(policy=TaskPolicy(types={"garden": ["tulip"]}))
    assert tasks_after(subject, "Plant tulips.", "Deploy it.") == ["GARDEN-20260227-001"] * 2


def test_a_reopened_session_knows_its_tasks_without_reading_the_log(tmp_path, monkeypatch):
    with day(store=tmp_path / "a.db") as subject:
        tasks_after(subject, "Deploy to host amber.", "Check my portfolio.")
        subject.add_many(chat(200))
        subject.build()
    with day(store=tmp_path / "a.db") as subject:
        read, seen = subject.store.read, []
        monkeypatch.setattr(subject.store, "read", lambda *a: seen.extend(found := read(*a)) or found)
        assert "Deploy to host amber." in [m.text for m in subject.build([user("Deploy again.")]).messages]
        assert tasks_after(subject, "Deploy again.") == ["DEPLOY-20260227-001"]
        assert len(seen) < 150


def test_a_session_from_another_policy_is_divided_into_tasks():
    before = window(600, policy="summary")
    before.add_many([user("Deploy with id ZX-4410."), assistant(), user("Now my portfolio."), *chat(40)])
    assert "ZX-4410" in text_of(before.build())
    assert "ZX-4410" not in text_of(day(store=before.store).build([user()]))
