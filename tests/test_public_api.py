"""Holds the public names and signatures to tests/public_api.txt, and the manual to both."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from shared_core.options.settings import OPTION_NAMES
from tests.public_api import ADAPTERS, CORE, OPTIONAL, SNAPSHOT, broken, surface

ROOT = Path(__file__).parent.parent
PROMISED = SNAPSHOT.read_text(encoding="utf-8").splitlines()
REFERENCE = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
ITEM = re.compile(r"\w+\.(?:(?:counters|strategies|summarizers)\.)?(\w+)(\.\w+)?(\(.*\))?")

# The classic memory's base class is deprecated.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")


@pytest.fixture(scope="module")
def present():
    return list(surface())


def importable(name):
    try:
        getattr(import_module("langchain_ctxwin"), name)
    except ImportError:
        return False
    return True


def test_nothing_promised_is_removed_or_changed(present):
    absent = tuple(f"langchain_ctxwin.{name}" for name in OPTIONAL if not importable(name))
    lost = broken([line for line in PROMISED if not line.startswith(absent)], present)
    assert not lost, "These were removed or changed, which breaks users' code:\n" + "\n".join(lost)


def test_every_addition_is_in_the_snapshot(present):
    added = [line for line in present if line not in PROMISED]
    assert not added, (
        "These would become promises. If that is meant, run `python -m tests.public_api` and describe them "
        "in docs/api.md. If not, give them an underscore.\n" + "\n".join(added)
    )


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        ("f(a, b=1, *, c=2, **rest)", True),
        ("f(a, b=1, d=0, *, e=0, c=2, **rest)", True),
        ("f(a=0, b=1, c=2, **rest)", True),
        ("f(a, b=2, *, c=2, **rest)", False),
        ("f(a, b, *, c=2, **rest)", False),
        ("f(a, *, b=1, c=2, **rest)", False),
        ("f(a, d=0, b=1, *, c=2, **rest)", False),
        ("f(x, b=1, *, c=2, **rest)", False),
        ("f(a, b=1, *, c=2, d, **rest)", False),
        ("f(a, b=1, *, c=2)", False),
        ("f(a, b=1, *, c=2, **rest) async", False),
        ("g(a, b=1, *, c=2, **rest)", False),
    ],
)
def test_only_a_change_that_could_fail_a_caller_counts_as_broken(new, kept):
    old = "f(a, b=1, *, c=2, **rest)"
    assert broken([old], [new]) == ([] if kept else [old])


def test_both_adapters_export_the_cores_policies_strategies_and_errors(present):
    first, second = (
        {line.partition(" = ")[2] for line in present if line.startswith(name) and " = " in line}
        for name in ADAPTERS
    )
    core = import_module(CORE)
    wanted = {
        f"{CORE}.{name}"
        for name in core.__all__
        if getattr(core, name).__module__.split(".")[1] in ("policies", "strategies", "errors")
    } - {f"{CORE}.Step"}
    assert first == second >= wanted


def entry(name):
    """The reference's row for `name`, with its members' rows."""
    return "".join(re.findall(rf"^\| `{name}[(`].*\n(?:\| `\..*\n)*", REFERENCE, re.MULTILINE))


def is_documented(line):
    if line.startswith("ctxwin"):
        return f"`{line.partition(':')[0]}" in REFERENCE
    name, member, parameters = ITEM.match(line).groups("")
    if line.startswith("keyword."):
        return f"`{member[1:]}`" in REFERENCE
    if " = " in line:
        return bool(entry(name))
    # A member may go without its signature, as an async twin does. One that is shown must be true.
    shown = [member + parameters, member] if member else [name + parameters]
    return any(f"`{text}`" in entry(name) for text in shown)


def test_the_reference_has_every_name_with_its_true_signature(present):
    assert [line for line in present if not is_documented(line)] == []


def test_the_windows_page_has_every_option_and_method(present):
    page = (ROOT / "docs" / "window.md").read_text(encoding="utf-8")
    methods = re.findall(rf"^{CORE}\.ContextWindow\.(\w+)\(.*\)$", "\n".join(present), re.MULTILINE)
    assert "build" in methods
    assert [name for name in OPTION_NAMES if f"`{name}`" not in page] == []
    assert [name for name in methods if f"`{name}(" not in page] == []


def test_examples_import_only_from_the_three_packages():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]
    deep = re.compile(rf"(?:from|import) (?:{'|'.join((CORE, *ADAPTERS))})\.\w+")
    found = [(page.name, text) for page in pages for text in deep.findall(page.read_text(encoding="utf-8"))]
    assert found == []
