"""Holds the sample conversation in each installed framework, and prints what the model received."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from rich.text import Text

from shared_core.analysis.replay import KEEP_ALL, POLICIES
from shared_core.analysis.replay.sample import Host, Script, bakery, converse
from shared_core.cli.commands.demo.policies import options_for, prompt_sizes
from shared_core.cli.terminal import console, progress, table


class _Framework(NamedTuple):
    title: str
    extra: str
    package: str
    demo: str


_FRAMEWORKS = (
    _Framework("LangChain chain", "langchain", "langchain_core", "langchain_ctxwin._demo"),
    _Framework("LlamaIndex chat engine", "llamaindex", "llama_index.core", "llamaindex_ctxwin._demo"),
)


@dataclass(frozen=True)
class Outcome:
    last_tokens: int
    max_tokens: int
    total_tokens: int
    fact_in_last_prompt: bool


@dataclass(frozen=True)
class Report:
    """The chat's fields in `--json`."""

    max_tokens: int
    turns: int
    first_question: str
    last_question: str
    fact: str
    hosts: dict[str, dict[str, Outcome]]
    missing_extras: list[str]


def measure(max_tokens: int) -> Report:
    script, policies = bakery(), (KEEP_ALL, *POLICIES)
    installed = [framework for framework in _FRAMEWORKS if _is_installed(framework.package)]
    outcomes: dict[str, dict[str, Outcome]] = {}
    with progress("Talking", max(len(installed), 1) * len(policies)) as advance:
        hosts: dict[str, Host] = {f.title: import_module(f.demo).converse for f in installed}
        for title, host in (hosts or {"ContextWindow alone": converse}).items():
            for policy in policies:
                outcomes.setdefault(title, {})[policy] = _outcome(host, script, policy, max_tokens)
                advance()
    missing = [framework.extra for framework in _FRAMEWORKS if framework not in installed]
    first, last = script.questions[0], script.questions[-1]
    return Report(max_tokens, len(script.questions), first, last, script.fact, outcomes, missing)


def print_report(report: Report) -> None:
    out = console()
    out.print(
        f"A conversation of {report.turns} turns, with a budget of {report.max_tokens:,} tokens a prompt.\n"
    )
    stated = Text(next(s for s in report.first_question.split(". ") if report.fact in s) + ".")
    stated.highlight_words([report.fact], "bold")
    quotes = table("")
    quotes.add_column()
    quotes.show_header, quotes.box = False, None
    quotes.add_row("Turn 1", stated)
    quotes.add_row(f"Turn {report.turns}", report.last_question)
    out.print(quotes)
    for title, outcomes in report.hosts.items():
        figures = table("Policy", "Last prompt", "Largest", "All turns", "Saved", "Fact in last prompt")
        for policy, outcome in outcomes.items():
            saved = 1 - outcome.total_tokens / outcomes[KEEP_ALL].total_tokens
            tokens = (f"{n:,}" for n in (outcome.last_tokens, outcome.max_tokens, outcome.total_tokens))
            kept = Text("yes", "green") if outcome.fact_in_last_prompt else Text("no", "red")
            figures.add_row(policy, *tokens, f"{saved:.0%}", kept)
        out.print(f"\n{title}: tokens sent", style="bold")
        out.print(figures)


def print_next_steps(report: Report) -> None:
    out = console()
    out.print("\nMeasured from the prompts that a scripted local model received.", style="dim")
    for framework in _FRAMEWORKS:
        if framework.extra in report.missing_extras:
            out.print(f"To see it in a {framework.title}, install the extra ctxwin[{framework.extra}].")
    out.print("Try your own conversation: ctxwin replay FILE --max-tokens N")


def _outcome(host: Host, script: Script, policy: str, max_tokens: int) -> Outcome:
    prompts = host(script, **options_for(policy, max_tokens))
    sizes = prompt_sizes(prompts)
    return Outcome(sizes[-1], max(sizes), sum(sizes), any(script.fact in m.text for m in prompts[-1]))


def _is_installed(package: str) -> bool:
    try:
        return find_spec(package) is not None
    except ModuleNotFoundError:  # find_spec imports the parents of a dotted name.
        return False
