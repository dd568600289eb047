"""The command that runs benchmarks, prints their tables and writes them into the manual."""

import os
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import page
from benchmarks.bills import BILLS
from benchmarks.data import SOURCES, Data, Source
from benchmarks.errors import BenchmarkError
from benchmarks.report import Benchmark, markdown, provenance
from benchmarks.suite import BENCHMARKS
from shared_core import CtxwinWarning

_EXTRA = ("langchain", "langchain_community", "llama_index", "matplotlib", "rank_bm25")
_HELP = "\n\n".join(
    [
        "Measure ctxwin beside its peers. Example: python -m benchmarks evidence --data ~/data",
        "\b\n" + "\n".join(f"{name:<12}{benchmark.about}" for name, benchmark in BENCHMARKS.items()),
        "The data folder holds:",
        *map(str, (*SOURCES, BILLS)),
    ]
)

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.command(help=_HELP)
def main(
    names: Annotated[list[str] | None, typer.Argument(help="Which benchmarks. Default: all.")] = None,
    data: Annotated[Path | None, typer.Option(help="The data folder. Default: a made-up sample.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Put the results into docs/figures.md.")] = False,
    full: Annotated[
        bool, typer.Option("--full", help="No samples, and the largest sizes: far slower.")
    ] = False,
) -> None:
    chosen = names or list(BENCHMARKS)
    try:
        _check(chosen, write)
        folder = Data(data, full=full)
        ran = [_run(name, folder, write) for name in dict.fromkeys(chosen)]
    except BenchmarkError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from None
    if names and not all(ran):
        raise typer.Exit(1)


def _check(names: list[str], write: bool) -> None:
    """Refuse at once what would otherwise fail after minutes of measuring."""
    if unknown := [name for name in names if name not in BENCHMARKS]:
        raise BenchmarkError(f"there is no benchmark {unknown[0]!r}. Pick from {', '.join(BENCHMARKS)}.")
    if absent := [module for module in _EXTRA if not find_spec(module)]:
        raise BenchmarkError(f'{", ".join(absent)} cannot be imported. Run pip install -e ".[bench]".')
    if write:
        for name in names:
            page.around(name)


def _run(name: str, data: Data, write: bool) -> bool:
    benchmark = BENCHMARKS[name]
    if missing := _missing(benchmark, data):
        wanted = "".join(f"\n  {source}" for source in missing)
        typer.echo(f"Skipped {name}. It needs --data FOLDER, holding:{wanted}\n", err=True)
        return False
    typer.echo(f"## {name}\n")
    if benchmark.reads and data.made_up:
        typer.echo("On a made-up sample, so these figures say little and are never written. See --data.\n")
        write = False
    began = _processor_seconds()
    with warnings.catch_warnings():
        # The judge counts each of these as a fault.
        warnings.filterwarnings("ignore", "The newest user message", CtxwinWarning)
        blocks = [*benchmark.run(data), provenance(name, benchmark, data)]
    typer.echo(markdown(blocks) + "\n")
    if write:
        page.write(name, blocks)
    typer.echo(f"{name} took {_processor_seconds() - began:.0f} s of processor time.\n", err=True)
    return True


def _missing(benchmark: Benchmark, data: Data) -> list[Source]:
    unread = [] if data.made_up or any(map(data.files, benchmark.reads)) else benchmark.reads
    return [*unread, *(source for source in benchmark.needs if not data.files(source))]


def _processor_seconds() -> float:
    """Of this process, and of its children that have ended."""
    return sum(os.times()[:4])
