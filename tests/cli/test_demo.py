import json
import re
import sys

import pytest

from tests import versions


def test_in_both_frameworks_every_policy_fits_and_hybrid_remembers_what_buffer_forgets(ctxwin):
    result = ctxwin("demo", "--json")
    assert (result.code, result.err) == (0, "")
    report = json.loads(result.out)
    assert list(report["hosts"]) == ["LangChain chain", "LlamaIndex chat engine"]
    for outcomes in report["hosts"].values():
        assert outcomes["keep-all"]["last_tokens"] > 2 * report["max_tokens"]
        assert all(outcomes[p]["max_tokens"] <= report["max_tokens"] for p in ("buffer", "summary", "hybrid"))
        assert [outcomes[p]["fact_in_last_prompt"] for p in ("keep-all", "buffer", "hybrid")] == [
            True,
            False,
            True,
        ]


def test_one_missing_framework_is_named_and_the_other_runs(ctxwin, monkeypatch):
    monkeypatch.setitem(sys.modules, "llama_index.core", None)
    out = ctxwin("demo").out
    assert "LangChain chain: tokens sent" in out
    assert re.findall(r"ctxwin\[\w+\]", out) == ["ctxwin[llamaindex]"]


def test_with_no_framework_the_core_runs_alone(ctxwin, monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_core", None)
    monkeypatch.setitem(sys.modules, "llama_index.core", None)
    out = ctxwin("demo").out
    assert "ContextWindow alone: tokens sent" in out
    assert re.search(r"^buffer( +[\d,]+){3} +\d+% +no$", out, re.MULTILINE)
    assert re.search(r"^hybrid( +[\d,]+){3} +\d+% +yes$", out, re.MULTILINE)
    assert re.findall(r"ctxwin\[\w+\]", out) == ["ctxwin[langchain]", "ctxwin[llamaindex]"]


@pytest.mark.parametrize(
    ("host", "hidden"),
    [
        pytest.param("LangChain agent", "nothing", marks=versions.needs(versions.MIDDLEWARE)),
        ("Agent loop on a ContextWindow", "langchain_ctxwin._demo_agent"),
    ],
)
def test_the_agent_keeps_its_edits_and_its_failure_in_view_unless_under_buffer(
    ctxwin, monkeypatch, host, hidden
):
    monkeypatch.setitem(sys.modules, hidden, None)
    agent = json.loads(ctxwin("demo", "--json").out)["agent"]
    whole, buffer, hybrid = (agent["policies"][name] for name in ("keep-all", "buffer", "hybrid"))
    assert agent["host"] == host
    assert hybrid["max_tokens"] <= agent["max_tokens"] < whole["max_tokens"] / 2
    assert (hybrid["edits_in_last_prompt"], hybrid["failure_in_last_prompt"]) == (7, True)
    assert buffer["edits_in_last_prompt"] < 4
    assert not buffer["failure_in_last_prompt"]
    assert re.search(r"edit_file\(path=menus/tue.txt.* -> failed", agent["summary"])
