"""How much of what a question needs is in the prompt. No model answers anything."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from benchmarks import judge
from benchmarks.chart import Chart
from benchmarks.data import LOCOMO, Chat, Data
from benchmarks.errors import BenchmarkError
from benchmarks.memories import POLICIES, Ctxwin, Factory
from benchmarks.peers import TRIMMERS, PlainBM25
from benchmarks.report import Benchmark, Block, Table, budget_columns, percents
from shared_core import CtxwinError, CtxwinWarning, LocalEmbeddings

BUDGETS = (1000, 2000, 4000, 8000)
ENCODER = "Xenova/all-MiniLM-L6-v2"
_SEMANTIC = "ctxwin `hybrid` with MiniLM"


def evidence_kept(make: Factory, chats: Sequence[Chat], budget: int) -> float:
    """The mean share of a question's evidence that its prompt holds word for word, within the budget."""
    shares = []
    for chat in chats:
        memory = make(budget)
        memory.live_through(chat.messages)
        for question in chat.questions:
            prompt = memory.prompt({"role": "user", "content": question.text})
            shown = _one_line(judge.text(prompt))
            share = fmean(_one_line(text) in shown for text in question.evidence)
            shares.append(share if judge.tokens(prompt) <= budget else 0)
    return fmean(shares)


def run(data: Data) -> Iterator[Block]:
    chats = data.chats()
    questions = sum(len(chat.questions) for chat in chats)
    if not questions:
        raise BenchmarkError(f"no chat has a question with evidence. Expected {LOCOMO}.")
    ours = {name: _curve(make, chats) for name, make in POLICIES.items()}
    try:
        ours[_SEMANTIC] = _semantic_curve(chats)
    except (ImportError, CtxwinError, CtxwinWarning) as error:
        yield f"Skipped {_SEMANTIC}, which needs the `semantic` extra and {ENCODER}: {error}"
    theirs = {name: _curve(make, chats) for name, make in {**TRIMMERS, "Plain BM25": PlainBM25}.items()}
    yield Chart(title="Evidence in the prompt (LoCoMo)", budgets=BUDGETS, ours=ours, theirs=theirs)
    yield Table(
        f"Evidence in the prompt, not answers, over {questions:,} questions about {len(chats)} chats:",
        budget_columns(BUDGETS),
        {name: percents(shares) for name, shares in {**ours, **theirs}.items()},
    )


def _curve(make: Factory, chats: Sequence[Chat]) -> list[float]:
    return [evidence_kept(make, chats, budget) for budget in BUDGETS]


def _semantic_curve(chats: Sequence[Chat]) -> list[float]:
    with warnings.catch_warnings():
        # A failing encoder only warns, and the row would then show words alone under MiniLM's name.
        warnings.simplefilter("error", CtxwinWarning)
        return _curve(partial(Ctxwin, embeddings=LocalEmbeddings(ENCODER)), chats)


def _one_line(text: str) -> str:
    return " ".join(text.split())


BENCHMARK = Benchmark(
    about="Evidence in the prompt, against budget",
    run=run,
    needs=[LOCOMO],
    packages=["rank-bm25", "onnxruntime"],
)
