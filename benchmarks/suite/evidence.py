"""How much of what a question needs is in the prompt. No model answers anything."""

from collections.abc import Iterator, Sequence
from functools import cache
from statistics import fmean

from benchmarks import judge
from benchmarks.data import CHAT_SETS, Chat, Data
from benchmarks.errors import BenchmarkError
from benchmarks.memories import HYBRID, Ctxwin, Factory
from benchmarks.peers import TRIMMERS, PlainBM25
from benchmarks.report import Benchmark, Block, Table, percents

BUDGETS = (2000, 4000, 16_000)
_MEMORIES: dict[str, Factory] = {HYBRID: Ctxwin, **TRIMMERS, "Plain BM25": PlainBM25}


def evidence_kept(make: Factory, chats: Sequence[Chat], budget: int) -> float:
    """The mean share of a question's evidence that its prompt holds word for word, within the budget."""
    kept = []
    for chat in chats:
        memory = make(budget)
        memory.live_through(chat.messages)
        for question in chat.questions:
            time = {"created_at": question.time} if question.time else {}
            prompt = memory.prompt({"role": "user", "content": question.text, **time})
            shown = judge.one_line(judge.text(prompt))
            found = fmean(judge.one_line(text) in shown for text in question.evidence)
            kept.append(found if judge.tokens(prompt) <= budget else 0)
    return fmean(kept)


@cache
def question_sets(data: Data) -> dict[str, list[Chat]]:
    """The chats that are asked about, by the name of the set."""
    sets = data.chat_sets_with_buried()
    asked = {name: [chat for chat in own if chat.questions] for name, own in sets.items()}
    if not any(asked.values()):
        raise BenchmarkError("no chat has a question with evidence. --help shows what --data should hold.")
    return {name: chats for name, chats in asked.items() if chats}


@cache
def share(data: Data, name: str, budget: int, memory: str) -> float:
    """The evidence that one memory keeps on one set."""
    return evidence_kept(_MEMORIES[memory], question_sets(data)[name], budget)


def shares(data: Data, name: str, budget: int) -> dict[str, float]:
    """The same, for each memory."""
    return {memory: share(data, name, budget, memory) for memory in _MEMORIES}


def questions_in(chats: Sequence[Chat]) -> str:
    return f"{sum(len(chat.questions) for chat in chats):,}"


def run(data: Data) -> Iterator[Block]:
    yield Table(
        "Evidence in the prompt, not answers:",
        [*_MEMORIES, "Questions"],
        {
            f"{name}, {budget:,}": [*percents(shares(data, name, budget).values()), questions_in(chats)]
            for name, chats in question_sets(data).items()
            for budget in BUDGETS
        },
        heading="Set and budget",
    )


BENCHMARK = Benchmark(
    about="Evidence in the prompt, on every set of chats", run=run, reads=CHAT_SETS, packages=["rank-bm25"]
)
