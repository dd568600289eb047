"""The first promise: a program that was written against 424c18c keeps working."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import shared_core
from tests import versions

PROGRAM = Path(__file__).with_name("program_424c18c.py")


@pytest.mark.parametrize(
    "parts",
    [
        "window policies own_parts counting storage",
        "langchain",
        pytest.param("langchain_agent", marks=versions.needs(versions.MIDDLEWARE)),
        pytest.param("langchain_classic", marks=versions.needs("langchain-classic")),
        "llamaindex",
        "command_line",
    ],
)
def test_the_program_runs_with_no_warning_from_ctxwin(parts, tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("CTXWIN_")}
    env |= {"CTXWIN_OFFLINE": "1", "PYTHONPATH": str(Path(shared_core.__file__).parents[1])}
    command = [sys.executable, PROGRAM, *parts.split()]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split() == parts.split()
    assert "CtxwinWarning" not in done.stderr
