import sys

import pytest
from typer.testing import CliRunner

from benchmarks import page
from benchmarks.cli import app
from benchmarks.suite import BENCHMARKS, evidence, speed
from tests.benchmarks.samples import write_data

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


def test_write_replaces_only_the_marked_section_and_draws_the_chart(figures, data):
    assert bench("evidence", "--data", data, "--write").exit_code == 0
    text = figures.read_text(encoding="utf-8")
    assert text.startswith("Method.\n<!-- begin evidence -->")
    assert text.endswith("<!-- end evidence -->\nMore.\n")
    assert "stale" not in text
    assert "| LangChain `trim_messages` | 50.0% | 100.0% |" in text
    assert "Skipped ctxwin `hybrid` with MiniLM" in text
    assert "(img/evidence.png)" in text
    assert (figures.parent / "img" / "evidence.png").read_bytes().startswith(b"\x89PNG")


def test_without_write_the_tables_are_only_printed(figures, data):
    output = bench("agents", "cost", "--data", data).output
    assert "| LangChain `trim_messages` | 50.0% | no cases | no cases |" in output
    assert "| LangChain `trim_messages` | 1.00 (1.00) | no cases | no cases |" in output
    assert figures.read_text() == PAGE


def test_with_no_folder_it_runs_speed_and_says_what_the_rest_need(monkeypatch):
    for name in [name for name in BENCHMARKS if name not in ("evidence", "agents", "cost", "speed")]:
        monkeypatch.delitem(BENCHMARKS, name)
    monkeypatch.setattr(speed, "LENGTHS", (10,))
    monkeypatch.setattr(speed, "_TURNS", 2)
    monkeypatch.setattr(speed, "_ROUND_SECONDS", 60)
    monkeypatch.setattr(speed, "_ROUNDS", 1)
    outcome = bench()
    assert outcome.exit_code == 0
    for expected in ("Skipped evidence", "Skipped agents", "Skipped cost", "Maharana", "After 10 messages"):
        assert expected in outcome.output


def test_a_named_benchmark_with_no_data_fails_and_keeps_its_figures(figures):
    assert bench("evidence", "--write").exit_code == 1
    assert figures.read_text() == PAGE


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
