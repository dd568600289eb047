"""Installs the project as a user would, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
SHIPPED = ("pyproject.toml", "README.md", "LICENSE", "shared_core", "langchain_ctxwin", "llamaindex_ctxwin")
UV = (sys.executable, "-m", "uv")
OUTSIDE = ("PYTHONPATH", "VIRTUAL_ENV", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")


def run(*command, cwd, succeeds=True):
    environment = {k: v for k, v in os.environ.items() if k not in OUTSIDE}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=900)
    assert (result.returncode == 0) is succeeds, result.stderr
    return result


def install(requirement, folder):
    """A fresh environment with `requirement`, and a function that runs its programs."""
    run(*UV, "venv", "--python", sys.executable, "env", cwd=folder)
    run(*UV, "pip", "install", "--python", "env", requirement, cwd=folder)
    programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    return lambda program, *arguments, **options: run(programs / program, *arguments, cwd=folder, **options)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in (*SHIPPED, ".gitignore"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run("git", *identity, *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository):
    run(*UV, "build", "--python", sys.executable, cwd=repository)
    (path,) = (repository / "dist").glob("*.whl")
    return path


@pytest.fixture(scope="module")
def bare(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("bare"))


@pytest.mark.parametrize("origin", ["wheel", "repository"])
def test_the_demo_runs_in_both_frameworks(origin, request, tmp_path):
    url = "git+" * (origin == "repository") + request.getfixturevalue(origin).as_uri()
    installed = install(f"ctxwin[all] @ {url}", tmp_path)
    hosts = json.loads(installed("ctxwin", "demo", "--json").stdout)["hosts"]
    assert [outcomes["hybrid"]["fact_in_last_prompt"] for outcomes in hosts.values()] == [True, True]


def test_with_no_framework_the_demo_names_both_extras(bare):
    assert json.loads(bare("ctxwin", "demo", "--json").stdout)["missing_extras"] == [
        "langchain",
        "llamaindex",
    ]


def test_with_no_framework_the_core_works(bare):
    program = (
        "from shared_core import ContextWindow, Message; window = ContextWindow(max_tokens=100); "
        "window.add(Message('user', 'Hello')); print(window.build().messages[0].text)"
    )
    assert bare("python", "-c", program).stdout == "Hello\n"


def test_with_no_framework_replay_works(bare, tmp_path):
    transcript = tmp_path / "chat.json"
    transcript.write_text(
        json.dumps([{"role": role, "content": "Hi"} for role in ["user", "assistant"] * 50])
    )
    report = json.loads(bare("ctxwin", "replay", transcript, "--max-tokens", "200", "--json").stdout)
    assert report["policies"]["keep-all"]["max_tokens"] > 200 >= report["policies"]["hybrid"]["max_tokens"]


@pytest.mark.parametrize("extra", ["langchain", "llamaindex"])
def test_importing_an_adapter_names_its_missing_extra(bare, extra):
    error = bare("python", "-c", f"import {extra}_ctxwin", succeeds=False).stderr
    assert f"[{extra}]" in error.rpartition("Error: ")[2]
