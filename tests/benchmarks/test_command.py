import re
import sys

import pytest
from typer.testing import CliRunner

from benchmarks import made_up, page
from benchmarks.cli import app
from benchmarks.suite import BENCHMARKS, evidence, overview, pace, speed, windows
from tests.benchmarks.samples import say, write_data, write_set

PAGE = "Method.\n<!-- begin evidence -->\nstale\n<!-- end evidence -->\nMore.\n"


def bench(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def figures(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "PAGE", tmp_path / "figures.md")
    monkeypatch.setattr(evidence, "BUDGETS", (1000, 4000))
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    page.PAGE.write_text(PAGE)
    return page.PAGE


@pytest.fixture
def data(tmp_path):
    return write_data(tmp_path / "data")


@pytest.mark.parametrize("name", BENCHMARKS)
def test_the_manual_has_a_section_for_each_benchmark(name):
    assert page.around(name)[0].endswith(f"<!-- begin {name} -->")


def test_write_replaces_only_the_marked_section(figures, data):
    assert bench("evidence", "--data", data, "--write").exit_code == 0
    text = figures.read_text(encoding="utf-8")
    assert text.startswith("Method.\n<!-- begin evidence -->")
    assert text.endswith("<!-- end evidence -->\nMore.\n")
    assert "stale" not in text
    assert "| locomo, 1,000 | 100.0% | 50.0% | 50.0% | 100.0% | 3 |" in text


def test_the_overview_puts_ctxwin_beside_its_peers_and_draws_them(figures, data, monkeypatch):
    monkeypatch.setattr(overview, "CHAT_BUDGET", 1000)
    monkeypatch.setattr(overview, "AGENT_BUDGETS", (2000,))
    figures.write_text(PAGE.replace("evidence", "overview"))
    assert bench("overview", "--data", data, "--write").exit_code == 0
    text = figures.read_text(encoding="utf-8")
    assert "| Chat: locomo, 1,000 | **100%** / 50% / 100% | **0%** / 0% / 0% |" in text
    assert re.search(r"Agent: τ-bench, 2,000 \| \*\*100%\*\* / \d\d% / \d\d% \| \*\*0%", text)
    assert "(img/overview.png)" in text
    assert (figures.parent / "img" / "overview.png").read_bytes().startswith(b"\x89PNG")


def test_the_ranker_is_judged_on_each_set_with_and_without_it(data):
    write_set(data / "chats" / "own.json.gz", made_up.chats())
    output = bench("unseen", "--data", data).output
    assert re.findall(r"^\| (\w+) \| [\d.]+% \| [\d.]+% \| [\d.]+% \|$", output, re.MULTILINE) == [
        "locomo",
        "own",
    ]
    assert "| own | 100.0% | 100.0% |" in output


def test_without_write_the_tables_are_only_printed(figures, data):
    output = bench("agents", "cost", "--data", data).output
    assert "| LangChain `trim_messages` | 50.0% | no cases |" in output
    assert "| LangChain `trim_messages` | 1.00 | no cases |" in output
    assert "| locomo, 16,000 | no cases |" in output
    assert figures.read_text() == PAGE


def test_with_no_folder_it_runs_what_it_can_and_says_what_the_rest_need(monkeypatch):
    few = {name: BENCHMARKS[name] for name in ("agents", "choices", "speed")}
    monkeypatch.setattr("benchmarks.cli.BENCHMARKS", few)
    monkeypatch.setattr(speed, "LENGTHS", (10,))
    monkeypatch.setattr(speed, "_TURNS", 2)
    monkeypatch.setattr(speed, "_ROUND_SECONDS", 60)
    outcome = bench()
    assert outcome.exit_code == 0
    for expected in ("Runs: 1 of made-up", "Skipped choices", "Maharana", "After 10 messages"):
        assert expected in outcome.output


def test_figures_from_the_made_up_sample_are_labelled_and_never_written(figures):
    output = bench("evidence", "--write").output
    assert "On a made-up sample" in output
    assert "| made-up, 4,000 | 100.0% | 0.0% | 0.0% |" in output
    assert figures.read_text() == PAGE


def test_a_named_benchmark_whose_data_is_not_in_the_folder_fails_and_keeps_its_figures(figures, tmp_path):
    outcome = bench("evidence", "--data", tmp_path, "--write")
    assert outcome.exit_code == 1
    assert "chats/*.json.gz" in outcome.output
    assert figures.read_text() == PAGE


def test_one_set_of_chats_is_enough(figures, tmp_path):
    question = {"question": "Where do I live?", "answer": "Oslo", "evidence": [0]}
    chat = {"messages": [say("user", "I live in Oslo."), say("assistant", "Noted.")], "questions": [question]}
    write_set(tmp_path / "chats" / "own.json.gz", [chat])
    assert "| own, 1,000 | 100.0% |" in bench("evidence", "--data", tmp_path).output


def test_meaning_without_its_encoder_fails_and_shows_no_figures(figures, data):
    outcome = bench("meaning", "--data", data)
    assert outcome.exit_code == 2
    assert "semantic" in outcome.output
    assert "%" not in outcome.output


def test_pace_and_windows_compare_ctxwin_with_the_middlewares(monkeypatch):
    monkeypatch.setattr(pace, "CHAT_TOKENS", 1000)
    monkeypatch.setattr(windows, "BUDGETS", (2000,))
    outcome = bench("pace", "windows")
    assert outcome.exit_code == 0
    for name in ("ContextWindowMiddleware", "SummarizationMiddleware", "ContextEditingMiddleware"):
        assert outcome.output.count(f"`{name}` |") == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evidense"], "Pick from evidence"),
        (["--data", "no-such-folder"], "is not a folder"),
        (["cost", "--write"], "has no section for cost"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(figures, arguments, cause):
    outcome = bench(*arguments)
    assert outcome.exit_code == 2
    assert cause in outcome.output


@pytest.mark.parametrize("content", ["{", "[]", "{}"])
def test_a_file_of_another_shape_is_named(data, content):
    (data / "locomo" / "1.json").write_text(content)
    outcome = bench("evidence", "--data", data)
    assert outcome.exit_code == 2
    assert "1.json" in outcome.output


@pytest.mark.parametrize("content", [b"\x1f\x8b\x08", b"{", b'[{"messages": []}]'])
def test_a_damaged_set_is_named(data, content):
    (data / "chats").mkdir()
    (data / "chats" / "own.json.gz").write_bytes(content)
    outcome = bench("evidence", "--data", data)
    assert outcome.exit_code == 2
    assert "own.json.gz" in outcome.output
