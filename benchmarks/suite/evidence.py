"""How much of what a question needs is in the prompt. No model answers anything."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from benchmarks import judge
from benchmarks.chart import Chart
from benchmarks.data import CHAT_SETS, Chat, Data, with_buried
from benchmarks.errors import BenchmarkError
from benchmarks.memories import Ctxwin, Factory
from benchmarks.peers import TRIMMERS, PlainBM25
from benchmarks.report import Benchmark, Block, Table, percents
from benchmarks.sample import some_chats

BUDGETS = (2000, 4000, 16_000)
CHATS, QUESTIONS = 4, 40
_OURS = "ctxwin `hybrid`"
_MEMORIES: dict[str, Factory] = {_OURS: Ctxwin, **TRIMMERS, "Plain BM25": PlainBM25}


def evidence_kept(make: Factory, chats: Sequence[Chat], budget: int) -> float:
    """The mean share of a question's evidence that its prompt holds word for word, within the budget."""
    shares = []
    for chat in chats:
        memory = make(budget)
        memory.live_through(chat.messages)
        for question in chat.questions:
            time = {"created_at": question.time} if question.time else {}
            prompt = memory.prompt({"role": "user", "content": question.text, **time})
            shown = judge.one_line(judge.text(prompt))
            share = fmean(judge.one_line(text) in shown for text in question.evidence)
            shares.append(share if judge.tokens(prompt) <= budget else 0)
    return fmean(shares)


def question_sets(data: Data, most: int) -> dict[str, list[Chat]]:
    """The chats that are asked about, by the name of the set. A sample has `most` of each."""
    sets = data.chat_sets()
    sets["buried"] = with_buried(sets.get("longmemeval", []), sets.get("prefeval", []))
    sampled = {name: some_chats(own, data.limit(most), data.limit(QUESTIONS)) for name, own in sets.items()}
    if not any(sampled.values()):
        raise BenchmarkError("no chat has a question with evidence. --help shows what --data should hold.")
    return {name: chats for name, chats in sampled.items() if chats}


def questions_in(chats: Sequence[Chat]) -> str:
    return f"{sum(len(chat.questions) for chat in chats):,}"


def run(data: Data) -> Iterator[Block]:
    sets = question_sets(data, CHATS)
    shares = {
        (name, budget): {memory: evidence_kept(make, chats, budget) for memory, make in _MEMORIES.items()}
        for name, chats in sets.items()
        for budget in BUDGETS
    }
    means = {m: [fmean(shares[name, budget][m] for name in sets) for budget in BUDGETS] for m in _MEMORIES}
    title = f"Evidence in the prompt (mean of {', '.join(sets)})"
    yield Chart(title=title, budgets=BUDGETS, ours={_OURS: means.pop(_OURS)}, theirs=means)
    yield Table(
        "Evidence in the prompt, not answers:",
        [*_MEMORIES, "Questions"],
        {
            f"{name}, {budget:,}": [*percents(row.values()), questions_in(sets[name])]
            for (name, budget), row in shares.items()
        },
        heading="Set and budget",
    )


BENCHMARK = Benchmark(
    about="Evidence in the prompt, on every set of chats", run=run, reads=CHAT_SETS, packages=["rank-bm25"]
)
