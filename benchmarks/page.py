"""docs/figures.md, where each benchmark owns the text between its two markers."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.chart import Chart
from benchmarks.errors import BenchmarkError
from benchmarks.report import Block, markdown

PAGE = Path(__file__).parent.parent / "docs" / "figures.md"


def around(name: str) -> tuple[str, str]:
    """The page up to the benchmark's section and from its end, markers included."""
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(begin)
    _, closed, after = rest.partition(end)
    if not closed:
        raise BenchmarkError(f"{PAGE} has no section for {name}. Add the lines {begin} and {end}.")
    return before + begin, end + after


def write(name: str, blocks: Sequence[Block]) -> None:
    before, after = around(name)
    shown = [_picture(block, name) if isinstance(block, Chart) else block for block in blocks]
    PAGE.write_text(f"{before}\n\n{markdown(shown)}\n\n{after}", encoding="utf-8")


def _picture(chart: Chart, name: str) -> str:
    link = f"img/{name}.png"
    chart.save(PAGE.parent / link)
    return f"![{chart.title}]({link})"
