import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from shared_core.cli.commands.guard.rounds import Rounds
from shared_core.policies.tasks import TaskTypes
from shared_core.records import SessionKey


@pytest.fixture
def check(ctxwin):
    def run(*flags, message="Hello", size=100):
        result = ctxwin("guard", "check", "--message", message, "--context-size", size, "--json", *flags)
        assert result.err == ""
        return {**json.loads(result.out), "code": result.code}

    return run


@pytest.mark.parametrize(
    ("size", "action", "code"),
    [(39_999, "continue", 0), (40_000, "compact", 3), (70_000, "compact", 3), (70_001, "new_session", 4)],
)
def test_the_size_decides_and_sets_the_exit_code_only_on_request(check, size, action, code):
    report = check(size=size)
    assert (report["action"], report["code"]) == (action, 0)
    assert f"{size:,}" in report["reason"]
    assert check("--exit-code", size=size)["code"] == code


def test_a_new_session_is_advised_after_25_rounds_until_a_reset(ctxwin, check):
    assert [check()["action"] for _ in range(26)] == ["continue"] * 25 + ["new_session"]
    assert check("--session", "other")["rounds"] == check("--user", "ana")["rounds"] == 0
    assert json.loads(ctxwin("guard", "reset", "--json").out)["rounds"] == 26
    assert (check()["rounds"], check("--session", "other")["rounds"]) == (0, 1)


def test_concurrent_calls_each_count_once(tmp_path):
    def advance(_):
        return Rounds(tmp_path / "home").advance(SessionKey(None, "s"), "Hi", TaskTypes())[0]

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(advance, range(24))) == list(range(24))


def test_a_follow_up_stays_in_the_task_and_its_notes_would_load(ctxwin, check):
    assert check(message="Deploy the API")["notes_load"] is False
    ctxwin("notes", "init")
    Path(".ctxwin/notes/ops/ops.md").write_text("The proxy is on port 8443.")
    reports = [check(message=text) for text in ("请部署新版本", "And then?", "Refactor the parser")]
    assert [(r["task_type"], r["score"], r["notes_load"]) for r in reports] == [
        ("DEPLOY", 0.8, True),
        ("DEPLOY", 0.8, True),
        ("CODE", 0.8, False),
    ]
    assert reports[0]["task"] == reports[1]["task"] == check(message="Now redeploy")["task"]
    assert b"parser" not in Path(".ctxwin/guard.db").read_bytes()


def test_a_weak_match_loads_no_notes(ctxwin, check, monkeypatch):
    ctxwin("notes", "init")
    Path(".ctxwin/notes/ops/ops.md").write_text("The proxy is on port 8443.")
    monkeypatch.setenv("CTXWIN_THRESHOLD", "0.9")
    assert check(message="Deploy it")["notes_load"] is False
    assert check(message="Deploy it with docker")["notes_load"] is True


def test_keywords_come_from_the_variable_before_the_folder(ctxwin, check, monkeypatch):
    ctxwin("notes", "init")
    Path(".ctxwin/notes/index/tasks.json").write_text('{"GARDEN": ["roses"]}')
    assert check(message="Prune the roses")["task_type"] == "GARDEN"
    monkeypatch.setenv("CTXWIN_TASK_KEYWORDS", '{"FLORIST": ["roses"]}')
    assert check(message="Prune the roses")["task_type"] == "FLORIST"


def test_a_flag_wins_over_its_variable(check, monkeypatch):
    monkeypatch.setenv("CTXWIN_COMPACT_AT", "50")
    assert (check()["action"], check("--compact-at", 500)["action"]) == ("compact", "continue")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CTXWIN_COMPACT_AT", "40k"),
        ("CTXWIN_COMPACT_AT", "80000"),
        ("CTXWIN_ADVISE_AT", "100"),
        ("CTXWIN_ROUNDS", "0"),
        ("CTXWIN_THRESHOLD", "nan"),
        ("CTXWIN_TASK_KEYWORDS", "deploy, ship"),
        ("CTXWIN_TASK_KEYWORDS", '{"DEPLOY": 3}'),
        ("CTXWIN_NOTES", __file__),
    ],
)
def test_a_bad_value_names_its_variable_and_counts_no_round(ctxwin, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    result = ctxwin("guard", "check", "--message", "Hi", "--context-size", 1)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert name in result.err
    assert not list(Path().iterdir())


def test_a_reset_with_nothing_to_reset_creates_nothing(ctxwin):
    result = ctxwin("guard", "reset", "--session", "[red]\x1b[2J")
    assert result.out == "Reset the session [red]\\x1b[2J after 0 rounds.\n"
    assert not list(Path().iterdir())


def test_a_damaged_count_says_how_to_recover(ctxwin):
    Path(".ctxwin").mkdir()
    Path(".ctxwin/guard.db").write_text("not a database " * 20)
    result = ctxwin("guard", "check", "--message", "Hi", "--context-size", 1)
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "Delete that file" in result.err
