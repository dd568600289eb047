"""Reads a session and its notes, and prints their sizes."""

from dataclasses import dataclass
from pathlib import Path

from shared_core.cli.session import notes_of, opened, task_policy
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import console, counted, print_facts, printable, table
from shared_core.messages import Message
from shared_core.notes import NotesFolder
from shared_core.window import ContextWindow

_GREETING = Message("user", "Hello")


@dataclass(frozen=True)
class Use:
    """The size of a session's current window, and of its whole log."""

    messages: int
    total_messages: int
    tokens: int
    total_tokens: int
    max_tokens: int
    compactions: int
    estimated: bool


@dataclass(frozen=True)
class Start:
    """What a session under the `task` policy starts with."""

    tokens: int
    index: bool
    summary: bool


@dataclass(frozen=True)
class File:
    """One file of the notes folder, with its size and its limit."""

    name: str
    bytes: int
    limit: int | None
    too_long: bool


@dataclass(frozen=True)
class Report:
    """The fields of `--json`."""

    store: str
    session: str
    user: str | None
    policy: str
    task: str | None
    use: Use
    notes: str
    new_session: Start
    files: list[File]


def measure(settings: CliSettings) -> Report:
    """Read the sizes of the session and its notes, without writing anything."""
    folder = notes_of(settings)
    with opened(settings) as session:
        window = session.window
        stats, task = window.stats(), window.task()
    return Report(
        store=session.location,
        session=window.session_id,
        user=window.user_id,
        policy=window.policy.name,
        task=task,
        use=Use(
            messages=stats.messages,
            total_messages=stats.total_messages,
            tokens=stats.tokens if stats.total_messages else 0,
            total_tokens=stats.total_tokens,
            max_tokens=stats.budget,
            compactions=stats.compactions,
            estimated=window.counter.margin > 0,
        ),
        notes=str(folder.path),
        new_session=_start(settings, folder, window),
        files=[File(file.name, file.size, file.limit, file.too_long) for file in folder.files()],
    )


def show(report: Report) -> None:
    """Print `report` as text."""
    use, start = report.use, report.new_session
    facts = {"Store": report.store, "Session": report.session + ("" if use.total_messages else " (empty)")}
    if report.user:
        facts["User"] = report.user
    if use.total_messages:
        about = "about " if use.estimated else ""
        share = f"{use.tokens:,} of {use.max_tokens:,} tokens ({use.tokens / use.max_tokens:.0%})"
        facts["Policy"] = report.policy + (f", in {report.task}" if report.task else "")
        facts["Window"] = f"{about}{share}, {counted(use.messages, 'message')}"
        facts["Whole log"] = (
            f"{counted(use.total_tokens, 'token')}, {counted(use.total_messages, 'message')}, "
            f"{counted(use.compactions, 'compaction')}"
        )
    parts = ["the index"] * start.index + ["the latest summary"] * start.summary
    facts["New session"] = f"{counted(start.tokens, 'token')}: {' and '.join(parts)}" if parts else "no notes"
    facts["Notes"] = report.notes
    print_facts(facts)
    if not report.files:
        print("\nThere are no notes yet. Run `ctxwin notes init`.")
        return
    sizes = table("File", "Bytes", "Limit", "")
    for file in report.files:
        limit = f"{file.limit:,}" if file.limit else "-"
        sizes.add_row(printable(file.name), f"{file.bytes:,}", limit, "too long" * file.too_long)
    print()
    console().print(sizes)


def _start(settings: CliSettings, folder: NotesFolder, window: ContextWindow) -> Start:
    """The tokens that notes add to a new session, measured on real prompts with and without them."""

    def opening(notes: Path | None) -> int:
        policy = task_policy(settings)
        with ContextWindow(policy=policy, notes=notes, user_id=window.user_id, counter=window.counter) as new:
            return new.build([_GREETING]).tokens

    return Start(opening(folder.root) - opening(None), bool(folder.index()), bool(folder.latest_summary()))
