"""Token counts against what providers billed for recorded requests."""

from collections.abc import Iterator, Sequence
from statistics import mean

from benchmarks import bills
from benchmarks.bills import BILLS, Bill
from benchmarks.data import Data
from benchmarks.report import Benchmark, Block
from shared_core.counters import count_tokens, counter_for

APIS = {"chat": "OpenAI Chat", "responses": "OpenAI Responses", "claude": "Claude", "gemini": "Gemini"}
KINDS = ("messages only", "tools or a schema", "hidden costs")
COLUMNS = (
    "Requests",
    "Number",
    "Mean error",
    "Worst undercount",
    "Margin",
    "Within the margin",
    "LangChain: mean error",
    "LangChain: worst undercount",
)


def ctxwin(bill: Bill) -> int:
    return count_tokens(
        bill.messages,
        bill.model,
        bill.tools,
        response_format=bill.response_format,
        api="responses" if bill.api == "responses" else "chat",
    )


def langchain(bill: Bill) -> int:
    from langchain_core.messages.utils import count_tokens_approximately

    filled = [{**message, "content": message.get("content") or ""} for message in bill.messages]
    return count_tokens_approximately(filled, tools=[*bill.tools] or None)


def run(data: Data) -> Iterator[Block]:
    recorded = [bill for path in data.files(BILLS) for bill in bills.read(path)]
    lines = [COLUMNS, ("---", *["--:"] * (len(COLUMNS) - 1))]
    for api, name in APIS.items():
        own = [bill for bill in recorded if bill.api == api]
        groups = {f"**{name}**": own} | {kind: [b for b in own if _kind(b) == kind] for kind in KINDS}
        lines += [(label, *_cells(group)) for label, group in groups.items() if group]
    yield f"Counts against {len(recorded):,} bills. An undercount is in tokens:"
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _kind(bill: Bill) -> str:
    return KINDS[2 if bill.hidden else bool(bill.tools or bill.response_format)]


def _cells(group: Sequence[Bill]) -> list[str]:
    counts = list(map(ctxwin, group))
    margins = [counter_for(bill.model).margin for bill in group]
    covered = mean(n * (1 + m) >= bill.tokens for n, m, bill in zip(counts, margins, group, strict=True))
    peer = _errors(list(map(langchain, group)), group)
    return [str(len(group)), *_errors(counts, group), f"{max(margins):.0%}", f"{covered:.0%}", *peer]


def _errors(counts: Sequence[int], group: Sequence[Bill]) -> list[str]:
    short = [(bill.tokens - count, bill.tokens) for count, bill in zip(counts, group, strict=True)]
    return [f"{mean(abs(by) / of for by, of in short):.1%}", f"{max(0, *(by for by, _ in short)):,}"]


BENCHMARK = Benchmark(about="Token counts against recorded bills", run=run, needs=[BILLS])
