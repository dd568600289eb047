"""The oldest versions that the project declares are those that CI tests and the manual names."""

import re
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parent.parent
# These need LangChain 1, so they cannot be installed beside the oldest langchain-core.
NEWER = {"langchain", "langchain-classic"}


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


FLOORS = dict(
    re.findall(r'"([\w-]+)(?:\[\w+\])?>=([\d.]+)"', read("pyproject.toml").partition("[project]")[2])
)


@pytest.mark.parametrize("name", sorted(FLOORS.keys() - NEWER))
def test_ci_pins_each_declared_floor(name):
    pins = [Requirement(line) for line in read(".ci/oldest.txt").splitlines() if "==" in line]
    (pin,) = (pin for pin in pins if pin.name == name)
    assert Version(FLOORS[name]) in pin.specifier


def test_the_manual_names_the_declared_floors():
    rows = read("docs/index.md").partition("## Extras")[2].partition("\n## ")[0]
    named = dict(re.findall(r"([\w-]+) (\d[\d.]+)", rows))
    assert named.keys() >= {"langchain-core", "llama-index-core", *NEWER}
    assert named.items() <= FLOORS.items()
