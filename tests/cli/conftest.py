import json
import os
from types import SimpleNamespace

import pytest

from shared_core.cli import main


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("CTXWIN_") and name != "CTXWIN_OFFLINE"]:
        monkeypatch.delenv(name)


@pytest.fixture
def ctxwin(capsys, monkeypatch, tmp_path):
    """Runs the command in an empty folder, at 80 columns."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def chat(tmp_path):
    """A transcript of 30 turns, `chat.json`."""
    messages = [
        {"role": role, "content": f"The {role} notes that crate {n} left from quay {n * 3} at high water."}
        for n in range(30)
        for role in ("user", "assistant")
    ]
    (tmp_path / "chat.json").write_text(json.dumps(messages))
    return messages
