"""How much of recall's result is owed to fitting its weights on the sets that it is measured on."""

from collections.abc import Iterator

from benchmarks.data import CHAT_SETS, Data
from benchmarks.ranker.regression import example_sets, fit, judged
from benchmarks.report import Benchmark, Block


def run(data: Data) -> Iterator[Block]:
    sets = example_sets(data)
    yield judged(sets, fit(sets))


BENCHMARK = Benchmark(about="The ranker on sets left out of its fit", run=run, needs=CHAT_SETS)
