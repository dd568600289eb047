import json
import os

import pytest

from shared_core.cli import main


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in ("CTXWIN_POLICY", "CTXWIN_MODEL", "CTXWIN_MAX_TOKENS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def report(tmp_path):
    """Saves conversations, and runs `ctxwin replay --html` on them. Returns the exit code."""
    pytest.importorskip("plotly")

    def run(conversations, *options, name="chat.jsonl", out="report.html", budget=400):
        (tmp_path / name).write_text("\n".join(json.dumps({"messages": m}) for m in conversations))
        files = [os.fspath(tmp_path / name), "--html", os.fspath(tmp_path / out)]
        return main(["replay", *files, "--max-tokens", str(budget), "--model", "gpt-4o", *options])

    return run
