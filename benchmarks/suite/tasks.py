"""What a day of mixed work costs under the task policy, and whether its planted facts come back."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import judge
from benchmarks.data import Data
from benchmarks.memories import MODEL
from benchmarks.report import Benchmark, Block, Table
from benchmarks.workday import Plant, Workday, handbook, workday
from shared_core import ContextWindow, CtxwinWarning
from shared_core.notes import NotesFolder

SEEDS, SAMPLED_SEEDS = range(5), 2
SYSTEM_TOKENS, START_TOKENS = 2000, 5000
DAYS = ((50, 100_000, 8000), (20, 40_000, 6000))
"""Turns, their tokens, and the target for a prompt."""
START_TARGET = 4000
_KINDS = ("setting", "fix", "lesson")
_PAGE_TOKENS = 900


@dataclass(frozen=True)
class Outcome:
    whole: int
    """The last request, with everything sent."""
    sizes: Sequence[int]
    """Every prompt, those of the questions included."""
    plants: Sequence[Plant]
    missed: Sequence[Plant]


def session(day: Workday, policy: str = "task", max_tokens: int | None = None) -> Outcome:
    """Hold the day's conversation, then ask for each fact, on its own."""
    with TemporaryDirectory() as folder, _window(_notes(folder), policy, max_tokens) as window:
        sizes = _hold(window, day)
        whole = judge.tokens([{"role": "system", "content": _system()}, *(m for t in day.turns for m in t)])
        return _asked(window, day, whole, sizes)


def next_session(day: Workday) -> Outcome:
    """Ask in the session that follows the day's, whose prompt and notes come to `START_TOKENS` or more."""
    with TemporaryDirectory() as folder, _window(notes := _notes(folder), "task", None) as window:
        _hold(window, day)
        following = window.new_session()
        texts = [_system(), notes.index(), notes.latest_summary(), notes.notes("stock")]
        lacking = START_TOKENS - sum(map(judge.text_tokens, texts))
        (notes.path / "ops" / "ops.md").write_text(handbook(lacking, "a rollout"), encoding="utf-8")
        whole = sum(map(judge.text_tokens, [*texts, notes.notes("ops")]))
        return _asked(following, day, whole, [])


def run(data: Data) -> Iterator[Block]:
    seeds = SEEDS[: data.limit(SAMPLED_SEEDS)]
    rows: dict[str, tuple[int, list[Outcome]]] = {}
    for turns, tokens, target in DAYS:
        days = [workday(turns, tokens, seed) for seed in seeds]
        rows[f"{turns} turns, `task`"] = target, [session(day) for day in days]
        for policy in ("hybrid", "buffer"):
            rows[f"{turns} turns, `{policy}`"] = target, [session(day, policy, target) for day in days]
    rows["The next session, `task`"] = START_TARGET, [next_session(day) for day in days]
    yield Table(
        f"Tokens in a request, over {len(seeds)} generated days:",
        ["Everything sent", "Target", "Largest prompt", "Mean prompt", "Saved by the largest"],
        {name: _sizes(*row) for name, row in rows.items()},
    )
    yield Table(
        "Planted items that are in the prompt when they are asked for:",
        ["Settings", "Fixes", "Lessons", "All"],
        {name: _found(outcomes) for name, (_, outcomes) in rows.items()},
    )


def _system() -> str:
    return handbook(SYSTEM_TOKENS, "any request")


def _notes(folder: str) -> NotesFolder:
    notes = NotesFolder(folder)
    notes.init()
    for domain, subject in (("ops", "a rollout"), ("stock", "a trade")):
        Path(folder, domain, f"{domain}.md").write_text(handbook(_PAGE_TOKENS, subject), encoding="utf-8")
    return notes


@contextmanager
def _window(notes: NotesFolder, policy: str, max_tokens: int | None) -> Iterator[ContextWindow]:
    folder = notes.root if policy == "task" else None
    window = ContextWindow(policy=policy, max_tokens=max_tokens, notes=folder, system=_system(), model=MODEL)
    with window, warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", r"\S+\.md is over ", CtxwinWarning
        )  # The pages are long on purpose.
        yield window


def _hold(window: ContextWindow, day: Workday) -> list[int]:
    sizes = []
    for question, answer in day.turns:
        window.add(question)
        sizes.append(judge.tokens(window.build().to_openai()))
        window.add(answer)
    return sizes


def _asked(window: ContextWindow, day: Workday, whole: int, sizes: Sequence[int]) -> Outcome:
    prompts = [window.build([{"role": "user", "content": p.question}]).to_openai() for p in day.plants]
    missed = [
        p for p, prompt in zip(day.plants, prompts, strict=True) if p.evidence not in judge.text(prompt)
    ]
    return Outcome(whole, [*sizes, *map(judge.tokens, prompts)], day.plants, missed)


def _sizes(target: int, outcomes: Sequence[Outcome]) -> list[str]:
    whole, sizes = min(o.whole for o in outcomes), [size for o in outcomes for size in o.sizes]
    figures = (whole, target, max(sizes), sum(sizes) // len(sizes))
    return [*(f"{figure:,}" for figure in figures), f"{1 - max(sizes) / whole:.1%}"]


def _found(outcomes: Sequence[Outcome]) -> list[str]:
    planted = [plant.kind for outcome in outcomes for plant in outcome.plants]
    missed = [plant.kind for outcome in outcomes for plant in outcome.missed]
    cells = [f"{planted.count(kind) - missed.count(kind)} of {planted.count(kind)}" for kind in _KINDS]
    return [*cells, f"{1 - len(missed) / len(planted):.1%}"]


BENCHMARK = Benchmark(about="Tokens and planted facts in a day of mixed work", run=run)
