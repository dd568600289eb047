"""Runs the sample agent under each policy, and prints what its last prompt says of the work."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from rich.text import Text

from shared_core.analysis.replay import KEEP_ALL, POLICIES, sample_agent
from shared_core.cli.commands.demo.policies import options_for, prompt_sizes
from shared_core.cli.terminal import console, table
from shared_core.messages import Message

BUDGET = 1500


@dataclass(frozen=True)
class Outcome:
    max_tokens: int
    total_tokens: int
    edits_in_last_prompt: int
    failure_in_last_prompt: bool


@dataclass(frozen=True)
class Report:
    """The fields under `agent` in `--json`."""

    host: str
    max_tokens: int
    task: str
    edits: int
    policies: dict[str, Outcome]
    summary: str
    """The one in `hybrid`'s last prompt."""


def measure() -> Report:
    title, host = _host()
    runs = {policy: host(**options_for(policy, BUDGET)) for policy in (KEEP_ALL, *POLICIES)}
    summary = next(message.text for message in runs["hybrid"][-1] if message.text.startswith("<summary>"))
    outcomes = {policy: _outcome(prompts) for policy, prompts in runs.items()}
    return Report(title, BUDGET, sample_agent.TASK, len(sample_agent.MENUS), outcomes, summary)


def print_report(report: Report) -> None:
    out = console()
    out.print(
        f"\nAn agent reads and edits {report.edits} files, with a budget of {report.max_tokens:,} tokens."
        f" One edit fails.\n\nTask  {report.task}"
    )
    figures = table("Policy", "Largest", "All calls", "Saved", "Edits in last prompt", "Failure in it")
    for policy, outcome in report.policies.items():
        saved = 1 - outcome.total_tokens / report.policies[KEEP_ALL].total_tokens
        sizes = f"{outcome.max_tokens:,}", f"{outcome.total_tokens:,}", f"{saved:.0%}"
        failure = Text("yes", "green") if outcome.failure_in_last_prompt else Text("no", "red")
        figures.add_row(policy, *sizes, f"{outcome.edits_in_last_prompt} of {report.edits}", failure)
    out.print(f"\n{report.host}: tokens sent", style="bold")
    out.print(figures)
    out.print("\nThe summary in hybrid's last prompt", style="bold")
    out.print(Text(report.summary))


def _host() -> tuple[str, sample_agent.AgentHost]:
    try:
        return "LangChain agent", import_module("langchain_ctxwin._demo_agent").run_agent
    except ImportError:
        return "Agent loop on a ContextWindow", sample_agent.run_agent


def _outcome(prompts: Sequence[Sequence[Message]]) -> Outcome:
    sizes, last = prompt_sizes(prompts), prompts[-1]
    lines = [line for message in last for line in message.text.splitlines()]
    lines += [f"{call.name} {call.arguments}" for message in last for call in message.tool_calls]
    edits = [line for line in lines if sample_agent.edit_file.__name__ in line]
    shown = sum(any(path in line for line in edits) for path in sample_agent.MENUS)
    return Outcome(max(sizes), sum(sizes), shown, any(sample_agent.FAILURE in line for line in lines))
