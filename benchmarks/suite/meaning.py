"""What an embedding model adds to the evidence in the prompt."""

import warnings
from collections.abc import Iterator
from functools import partial

from benchmarks.data import CHAT_SETS, Data
from benchmarks.errors import BenchmarkError
from benchmarks.memories import HYBRID, Ctxwin
from benchmarks.report import Benchmark, Block, Table, percents
from benchmarks.suite.evidence import evidence_kept, question_sets, questions_in, share
from shared_core import CtxwinError, CtxwinWarning, LocalEmbeddings

BUDGET = 2000
ENCODER = "Xenova/all-MiniLM-L6-v2"


def run(data: Data) -> Iterator[Block]:
    sets = question_sets(data)
    try:
        with warnings.catch_warnings():
            # A failing encoder only warns, and the column would then show words alone under MiniLM's name.
            warnings.filterwarnings("error", "(?!The newest user message)", CtxwinWarning)
            make = partial(Ctxwin, embeddings=LocalEmbeddings(ENCODER))
            shares = {name: evidence_kept(make, chats, BUDGET) for name, chats in sets.items()}
    except (ImportError, CtxwinError, CtxwinWarning) as error:
        raise BenchmarkError(f"meaning needs the `semantic` extra and {ENCODER}: {error}") from error
    yield Table(
        f"Evidence in a prompt of {BUDGET:,} tokens, under `hybrid`:",
        ["Words alone", "With MiniLM", "Questions"],
        {
            name: [*percents([share(data, name, BUDGET, HYBRID), shares[name]]), questions_in(chats)]
            for name, chats in sets.items()
        },
        heading="Set",
    )


BENCHMARK = Benchmark(
    about="Evidence with MiniLM (downloads it)",
    run=run,
    reads=CHAT_SETS,
    packages=["onnxruntime"],
)
