"""What a benchmark is, and what it gives back."""

import os
import platform
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from benchmarks.chart import Chart
from benchmarks.data import Data, Source

_PACKAGES = ("ctxwin", "langchain-core", "llama-index-core", "tiktoken")


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[str]
    rows: Mapping[str, Sequence[str]]
    """The cells after each row's name."""
    heading: str = "Memory"
    """What the rows' names are."""

    def __str__(self) -> str:
        body = [[name, *cells] for name, cells in self.rows.items()]
        lines = [[self.heading, *self.columns], ["---", *["--:"] * len(self.columns)], *body]
        return "\n".join([self.caption, "", *(f"| {' | '.join(line)} |" for line in lines)])


Block = Table | Chart | str


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    about: str
    run: Callable[[Data], Iterable[Block]]
    needs: Sequence[Source] = ()
    """It runs only with all of these."""
    reads: Sequence[Source] = ()
    """It runs with any of these, and on the made-up sample if there is no data folder."""
    packages: Sequence[str] = ()
    """Those whose versions bear on the result, beyond the frameworks."""


def percents(shares: Iterable[float | None]) -> list[str]:
    return ["no cases" if share is None else f"{share:.1%}" for share in shares]


def markdown(blocks: Iterable[Block]) -> str:
    """The blocks that are text."""
    return "\n\n".join(str(block) for block in blocks if not isinstance(block, Chart))


def provenance(name: str, benchmark: Benchmark, data: Data) -> str:
    """The command, the machine and the versions behind a result."""
    folder = bool(benchmark.needs or benchmark.reads) and not data.made_up
    command = f"python -m benchmarks {name}" + " --data FOLDER" * folder + " --full" * data.full
    machine = f"{_processor()}, {os.cpu_count()} cores, {platform.system()}"
    versions = ", ".join(filter(None, map(_release, [*_PACKAGES, *benchmark.packages])))
    return f"From `{command}` on {machine}, with Python {platform.python_version()}, {versions}."


def _release(package: str) -> str | None:
    try:
        return f"{package} {version(package)}"
    except PackageNotFoundError:
        return None


def _processor() -> str:
    # On Linux, platform.processor() is empty or only the architecture.
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return found[1] if found else platform.processor() or platform.machine()
