"""Compacts a stored session, and prints what changed."""

from dataclasses import dataclass

from shared_core.cli.endpoint import Endpoint, EndpointError
from shared_core.cli.session import OpenSession, notes_of, opened
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import complain, print_facts
from shared_core.errors import CtxwinError
from shared_core.notes.names import LATEST
from shared_core.summarizers import LLMSummarizer


@dataclass(frozen=True)
class Report:
    """The fields of `--json`."""

    store: str
    session: str
    user: str | None
    policy: str
    max_tokens: int
    dry_run: bool
    compacted: bool
    messages_before: int
    messages_after: int
    tokens_before: int
    tokens_after: int
    summarizer: str | None
    summarizer_error: str | None
    summary_file: str | None


@dataclass
class _Writer:
    """Asks the endpoint, and keeps its last error, of which a window tells only the type."""

    endpoint: Endpoint
    answered: bool = False
    error: str | None = None

    def __call__(self, text: str) -> str:
        try:
            reply = self.endpoint.ask(text)
        except EndpointError as error:
            self.error = str(error)
            raise
        self.error = None if reply.strip() else "The model's reply was empty."
        self.answered = True
        return reply


def compact(settings: CliSettings, dry_run: bool) -> Report:
    """Compact the session that `settings` names, or with `dry_run` only measure the result."""
    model, folder = settings.text("summarizer_model"), notes_of(settings)
    writer = _Writer(Endpoint.of(settings, model)) if model else None
    # The endpoint has its own time-out, with a better error.
    summarizer = LLMSummarizer(writer, model=model, timeout=None) if writer else None
    with opened(settings, summarizer) as session:
        _check(session)
        window, summary = session.window, folder.latest_summary()
        stats = window.stats()
        event = window.compact(dry_run=dry_run)
    return Report(
        store=session.location,
        session=window.session_id,
        user=window.user_id,
        policy=window.policy.name,
        max_tokens=window.budget,
        dry_run=dry_run,
        compacted=event is not None,
        messages_before=event.messages_before if event else stats.messages,
        messages_after=event.messages_after if event else stats.messages,
        tokens_before=event.tokens_before if event else stats.tokens,
        tokens_after=event.tokens_after if event else stats.tokens,
        summarizer=model if writer and writer.answered and not writer.error else None,
        summarizer_error=writer.error if writer else None,
        summary_file=str(folder.path / LATEST) if folder.latest_summary() != summary else None,
    )


def show(report: Report) -> None:
    """Print `report` as text."""
    facts = {"Session": report.session, "Policy": f"{report.policy}, {report.max_tokens:,} tokens"}
    if report.compacted:
        print("A compaction would do this. Nothing was written." if report.dry_run else "Compacted.")
        saved = 1 - report.tokens_after / report.tokens_before
        facts["Tokens"] = f"{report.tokens_before:,} -> {report.tokens_after:,} ({saved:.0%} saved)"
        if report.policy == "task":
            facts["Tokens"] += ", over all tasks; a prompt holds one"
        facts["Messages"] = f"{report.messages_before:,} -> {report.messages_after:,}; the log keeps all"
        facts["Summarizer"] = report.summarizer or "built in"
    else:
        print("There is nothing to compact.")
        facts["Tokens"] = f"{report.tokens_after:,}"
    if report.summary_file:
        facts["Summary"] = report.summary_file
    print_facts(facts)
    if report.summarizer_error:
        complain("warning", report.summarizer_error)


def _check(session: OpenSession) -> None:
    window = session.window
    if not window.head().messages:
        raise CtxwinError(
            f"{session.location} has no session {window.session_id!r:.60}. Check --session and --user."
        )
    if session.foreign:
        raise CtxwinError(
            "The session was compacted under rules or message counts that only code can give. "
            "Call window.compact() there, or give --policy to rebuild its summary without them."
        )
