"""Runs the Python examples of the README and the manual, and follows their links."""

import ast
import asyncio
import gc
import inspect
import re
import sys
import textwrap
from contextlib import closing
from pathlib import Path
from types import ModuleType

import pytest

from tests import versions
from tests.mock_openai import MockOpenAI

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^( *)```python\b[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([\w./-]*)(?:#([\w-]+))?\)")
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]

# Examples show classes that their frameworks have deprecated, and leave closing to the end of the program.
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::PendingDeprecationWarning", "ignore::ResourceWarning"
)


def run_page(page):
    """Run a page's blocks in one namespace, and return how many ran."""
    text = page.read_text(encoding="utf-8")
    blocks = list(BLOCK.finditer(text))
    # dataclasses and pydantic look a class's module up by its name.
    module = sys.modules["example"] = ModuleType("example")
    try:
        with closing(asyncio.new_event_loop()) as loop:
            for block in blocks:
                # The padding makes a traceback show the page's own line numbers.
                source = "\n" * text.count("\n", 0, block.start(2)) + textwrap.dedent(block[2])
                code = compile(source, str(page), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
                result = eval(code, vars(module))
                if inspect.iscoroutine(result):
                    loop.run_until_complete(result)
            loop.run_until_complete(loop.shutdown_asyncgens())
    finally:
        del sys.modules["example"]
    vars(module).clear()
    gc.collect()
    return len(blocks)


def marked(page):
    requirement = versions.PAGES.get(page.name)
    return pytest.param(page, marks=versions.needs(requirement)) if requirement else page


@pytest.mark.parametrize("page", [*map(marked, PAGES)], ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_example_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with MockOpenAI() as server:
        monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-key")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        assert run_page(page) == page.read_text(encoding="utf-8").count("```python")


def test_a_broken_example_fails_at_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nimport asyncio\n```\nText.\n```python\n1 / await asyncio.sleep(0, 0)\n```\n")
    with pytest.raises(ZeroDivisionError) as error:
        run_page(page)
    assert error.traceback[-1].lineno + 1 == 6


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]:
        for path, anchor in LINK.findall(page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_index_leads_to_every_page():
    linked = {path for path, _ in LINK.findall((ROOT / "docs" / "index.md").read_text(encoding="utf-8"))}
    assert {page.name for page in ROOT.glob("docs/*.md")} - linked == {"index.md"}
