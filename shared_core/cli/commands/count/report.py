"""Counts a file's conversations, and prints the figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from shared_core.cli import source
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import console, counted, printable, table
from shared_core.counters import counter_for, token_breakdown
from shared_core.transcripts import Conversation

_KINDS = {
    "content": "Text and tool results",
    "tools": "Tool schemas and calls",
    "media": "Images, audio and files",
    "overhead": "Framing",
}
_MOST_ROWS = 20
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Count:
    """The tokens of one conversation."""

    number: int
    id: str
    title: str
    messages: int
    tokens: int
    breakdown: dict[str, int]


@dataclass(frozen=True)
class Report:
    """The fields of `--json`."""

    file: str
    format: str
    model: str | None
    estimated: bool
    messages: int
    tokens: int
    breakdown: dict[str, int]
    conversations: list[Count]


def measure(file: str, settings: CliSettings, numbers: Sequence[int]) -> Report:
    """Count the conversations of `file` with these `numbers`, or all of them."""
    model, conversations = settings.text("model"), source.read(file, settings, numbers)
    counts = []
    for conversation in conversations:
        with source.located(file, conversation.place):
            counts.append(_count(conversation, model))
    return Report(
        file=file,
        format=source.format_of(conversations),
        model=model,
        estimated=counter_for(model).margin > 0,
        messages=sum(one.messages for one in counts),
        tokens=sum(one.tokens for one in counts),
        breakdown={kind: sum(one.breakdown[kind] for one in counts) for kind in _KINDS},
        conversations=counts,
    )


def print_table(report: Report) -> None:
    """Print `report` as tables."""
    out, counts = console(), report.conversations
    out.print(source.heading(report.file, report.format), style="bold")
    out.print(f"{counted(len(counts), 'conversation')}, {counted(report.messages, 'message')}\n")
    if len(counts) > 1:
        rows = table("Conversation", "Messages", "Tokens")
        for one in counts[:_MOST_ROWS]:
            name = printable(one.title or one.id)
            name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
            rows.add_row(f"{one.number:>2}  {name}", f"{one.messages:,}", f"{one.tokens:,}")
        out.print(rows)
        if len(counts) > _MOST_ROWS:
            out.print(f"and {len(counts) - _MOST_ROWS:,} more, which --json lists")
        out.print()
    kinds = table("", "Tokens")
    for kind, label in _KINDS.items():
        kinds.add_row(label, f"{report.breakdown[kind]:,}")
    kinds.add_row("Total", f"{report.tokens:,}", style="bold")
    out.print(kinds)
    out.print()
    out.print(_method(report), style="dim")


def _count(conversation: Conversation, model: str | None) -> Count:
    messages, responses = conversation.messages, conversation.format == "responses"
    tokens = token_breakdown(messages, model, conversation.tools, api="responses" if responses else "chat")
    breakdown = {kind: getattr(tokens, kind) for kind in _KINDS}
    names = (conversation.number, conversation.id, conversation.title)
    return Count(*names, len(messages), tokens.total, breakdown)


def _method(report: Report) -> str:
    if report.model is None:
        return "Token counts are estimates. --model NAME counts as that model does."
    return f"Tokens are {'estimated' if report.estimated else 'counted'} for {printable(report.model)}."
