"""Replays a file under each policy, and prints the figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from shared_core.analysis.replay import KEEP_ALL, POLICIES, Run, Totals, call_positions, replay
from shared_core.analysis.replay.runs import CACHED_PRICE, SHORTEST_CACHED
from shared_core.cli import source
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import console, counted, printable, progress, table
from shared_core.counters import counter_for
from shared_core.errors import InvalidOptionError, warn
from shared_core.policies import POLICIES as EVERY_POLICY
from shared_core.transcripts import Conversation, TranscriptError

_FIGURES = {
    "last_tokens": "Tokens in the last prompt",
    "mean_tokens": "  in the mean prompt",
    "max_tokens": "  in the largest",
    "total_tokens": "  in all",
    "billed_tokens": "  billed with caching",
    "over_budget": "Prompts over budget",
    "compactions": "Compactions",
}


@dataclass(frozen=True)
class Report:
    """The fields of `--json`."""

    file: str
    format: str
    max_tokens: int
    model: str | None
    estimated: bool
    conversations: int
    messages: int
    prompts: int
    policies: dict[str, Totals]


def asked_for(settings: CliSettings, policies: Sequence[str]) -> tuple[int, str | None, Sequence[str]]:
    """The budget, the model, and the policies to compare with keep-all."""
    max_tokens, model = settings.number("max_tokens"), settings.text("model")
    if max_tokens is None:
        raise InvalidOptionError("Give the budget with --max-tokens or CTXWIN_MAX_TOKENS.")
    sources = [CliSettings(policy=policy) for policy in policies] or [settings]
    chosen = [name for given in sources if (name := given.choice("policy", (*EVERY_POLICY, KEEP_ALL)))]
    return max_tokens, model, chosen or POLICIES


def measure(file: str, settings: CliSettings, policies: Sequence[str], numbers: Sequence[int]) -> Report:
    """Replay the chosen conversations of `file` under keep-all and each policy, and total the figures."""
    max_tokens, model, chosen = asked_for(settings, policies)
    runs: dict[str, list[Run]] = {policy: [] for policy in (KEEP_ALL, *chosen)}
    conversations = _replayable(file, source.read(file, settings, numbers))
    counter = counter_for(model)
    prompts = sum(len(call_positions(conversation.messages)) for conversation in conversations)
    with progress("Replaying", prompts * len(runs)) as advance:
        for conversation in conversations:
            with source.located(file, conversation.place):
                for policy, done in runs.items():
                    run = replay(
                        conversation, policy, max_tokens=max_tokens, counter=counter, on_call=advance
                    )
                    done.append(run)
    return Report(
        file=file,
        format=source.format_of(conversations),
        max_tokens=max_tokens,
        model=model,
        estimated=counter.margin > 0,
        conversations=len(conversations),
        messages=sum(len(conversation.messages) for conversation in conversations),
        prompts=prompts,
        policies={policy: Totals.of(done) for policy, done in runs.items()},
    )


def print_table(report: Report) -> None:
    """Print `report` as a table with a column for each policy."""
    totals = report.policies.values()
    figures = table("", *report.policies)
    for field, label in _FIGURES.items():
        figures.add_row(label, *(f"{getattr(total, field):,}" for total in totals))
    if report.conversations == 1:
        figures.add_row("First message in last prompt", *map(_verdict, totals))
    else:
        whole = (f"{total.first_message['whole']:,} of {report.conversations:,}" for total in totals)
        figures.add_row("First message in last prompt", *whole)
        figures.add_row("  only in part", *(f"{total.first_message['part']:,}" for total in totals))

    out = console()
    out.print(source.heading(report.file, report.format), style="bold")
    out.print(
        f"{counted(report.conversations, 'conversation')}, {counted(report.messages, 'message')}, "
        f"{counted(report.prompts, 'prompt')}, a budget of {counted(report.max_tokens, 'token')}\n"
    )
    out.print(figures)
    out.print()
    out.print("\n".join(_notes(report)), style="dim")


def _replayable(file: str, found: Sequence[Conversation]) -> list[Conversation]:
    conversations = [conversation for conversation in found if call_positions(conversation.messages)]
    if not conversations:
        raise TranscriptError.at(source.name_of(file), "there is no user message, so no prompt to build.")
    if len(conversations) < len(found):
        warn(f"Left out {counted(len(found) - len(conversations), 'conversation')} with no user message.")
    return conversations


def _verdict(totals: Totals) -> str:
    return "yes" if totals.first_message["whole"] else "in part" if totals.first_message["part"] else "no"


def _notes(report: Report) -> list[str]:
    notes = [f"Caching: a repeated prefix of {SHORTEST_CACHED:,} tokens or more costs {CACHED_PRICE:.0%}."]
    if report.conversations > 1:
        notes.append("Tokens in the last prompt: the mean over the conversations.")
    if report.model is None:
        notes.append("Token counts are estimates. --model NAME counts as that model does.")
    else:
        notes.append(
            f"Tokens are {'estimated' if report.estimated else 'counted'} for {printable(report.model)}."
        )
    return notes
