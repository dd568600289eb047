"""Fits the recall scorer's weights on every set, and judges them on each set left out of the fit."""

import argparse
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.data import Data
from benchmarks.errors import BenchmarkError
from benchmarks.ranker.regression import example_sets, fit, judged
from shared_core.embeddings import LocalEmbeddings, embedder_for
from shared_core.recall import weights as table


def write(fitted: Mapping[str, float], column: int) -> None:
    rows = []
    for name in dict.fromkeys([*fitted, *(name for name in table.WEIGHTS if name.startswith("meaning"))]):
        pair = list(table.WEIGHTS.get(name, (0.0, 0.0)))
        pair[column] = round(fitted.get(name, 0.0), 2)
        rows.append(f'    "{name}": ({pair[0]}, {pair[1]}),\n')
    path = Path(table.__file__)
    path.write_text(
        re.sub(r"(?s)(?<=WEIGHTS = \{\n).*(?=\})", "".join(rows), path.read_text("utf-8")), "utf-8"
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ranker", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that the benchmarks read")
    parser.add_argument("--embeddings", action="store_true", help="fit the weights for MiniLM")
    parser.add_argument(
        "--write", action="store_true", help="put the weights in shared_core/recall/weights.py"
    )
    options = parser.parse_args(arguments)
    embedder = embedder_for(LocalEmbeddings()) if options.embeddings else None
    try:
        sets = example_sets(Data(options.data), embedder)
    except BenchmarkError as error:
        parser.error(str(error))
    weights = fit(sets)
    print(judged(sets, weights))
    if options.write:
        write(
            dict(zip(next(iter(sets.values()))[0].names, weights.tolist(), strict=True)),
            int(options.embeddings),
        )


if __name__ == "__main__":
    main()
