"""What a type checker makes of the adapters' options in a user's file."""

import inspect
import re
import subprocess
import sys
import textwrap
from importlib import import_module
from typing import get_args

import pytest
from llama_index.core.memory import BaseMemoryBlock

from llamaindex_ctxwin.keywords import BlockOptions, RecallOptions
from shared_core.options import WindowOptions
from tests import versions
from tests.test_docs import BLOCK, PAGES, ROOT

CORE = WindowOptions.__annotations__
SESSION = {"store", "session_id", "user_id", "long_term"}
MIDDLEWARE, CLASSIC = versions.needs(versions.MIDDLEWARE), versions.needs("langchain-classic")
CALLS = [
    "lc.with_memory(anything, {})",
    "lc.ContextWindowHistory({})",
    "lc.fit_messages({})",
    "lc.fit_messages(['Hello'], {})",
    "lc.ContextWindowMiddleware({})",
    "lc.ContextWindowChainMemory({})",
    "li.ContextWindowMemory({})",
    "li.ContextWindowMemory.from_defaults({})",
    "li.fitted(anything, {})",
    "li.RecallBlock({})",
]
HEAD = "import typing, langchain_ctxwin as lc, llamaindex_ctxwin as li\nanything: typing.Any\n"
NAMES = "|".join(re.findall(r"\w+", call)[1] for call in CALLS)
ENTRY_POINT = re.compile(rf'(to|for|of) "({NAMES})"')


@pytest.mark.parametrize(
    ("path", "added", "left_out"),
    [
        ("langchain_ctxwin.with_memory", {"sidecar"}, set()),
        ("langchain_ctxwin.ContextWindowHistory", {"sidecar"}, set()),
        ("langchain_ctxwin.fit_messages", set(), SESSION),
        pytest.param("langchain_ctxwin.ContextWindowMiddleware", set(), set(), marks=MIDDLEWARE),
        pytest.param("langchain_ctxwin.ContextWindowChainMemory", {"sidecar"}, set(), marks=CLASSIC),
        ("llamaindex_ctxwin.ContextWindowMemory", set(), set()),
        ("llamaindex_ctxwin.fitted", set(), SESSION),
    ],
)
def test_an_entry_point_declares_the_options_of_the_core(path, added, left_out):
    package, name = path.split(".")
    entry = getattr(import_module(package), name)
    function = entry.__init__ if inspect.isclass(entry) else entry
    (options,) = get_args(function.__annotations__["options"])
    assert options.__annotations__.keys() == (CORE.keys() | added) - left_out
    assert not options.__required_keys__


def test_a_recall_block_declares_options_of_the_core_and_the_fields_of_a_block():
    recall = RecallOptions.__annotations__
    assert recall == {name: CORE[name] for name in recall}
    assert BlockOptions.__annotations__.keys() - recall.keys() == BaseMemoryBlock.model_fields.keys()


@pytest.mark.slow
@MIDDLEWARE
@CLASSIC
def test_mypy_flags_wrong_options_and_accepts_the_manuals_examples(tmp_path):
    wrong = [call.format(option) for call in CALLS for option in ("maxtokens=9", "long_term='yes'")]
    right = [call.format("max_tokens=9, model='gpt-4o'") for call in CALLS]
    files = {"user.py": HEAD + "\n".join(wrong + right)}
    for number, page in enumerate(PAGES):
        blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
        files[f"page_{number}.py"] = "\n".join(textwrap.dedent(code) for _, code in blocks)
    for name, source in files.items():
        (tmp_path / name).write_text(source, encoding="utf-8")
    command = [sys.executable, "-m", "mypy", *(tmp_path / name for name in files)]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    errors = re.findall(r"(\w+\.py):(\d+): error: (.*)", run.stdout)
    flagged = {files[name].splitlines()[int(line) - 1] for name, line, _ in errors if name == "user.py"}
    assert flagged == set(wrong), run.stdout + run.stderr
    # The examples are not written for a strict checker, so only their calls of the entry points count.
    assert not [error for error in errors if error[0] != "user.py" and ENTRY_POINT.search(error[2])]
