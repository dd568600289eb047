"""Stores a file's conversations, and prints what was stored."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

from shared_core.cli import source
from shared_core.cli.commands.sessions.store import lasting_store
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import console, counted, printable, progress, table
from shared_core.counters import TokenCounter, counter_for
from shared_core.errors import InvalidOptionError, StoreError, warn
from shared_core.messages import evolve
from shared_core.options.limits import MessageLimits
from shared_core.records import SessionKey
from shared_core.stores.base import Contents, Store
from shared_core.strategies.steps import counted as entry_of
from shared_core.transcripts import Conversation, TranscriptError

_MOST_ROWS = 20


@dataclass(frozen=True)
class Imported:
    """One conversation that was stored as a session."""

    conversation: int
    session_id: str
    title: str
    messages: int
    tokens: int


@dataclass(frozen=True)
class Report:
    """The fields of `--json`."""

    file: str
    format: str
    store: str
    user_id: str | None
    sessions: list[Imported]
    skipped: list[str]
    """The ids of the sessions that were already in the store."""


def run(file: str, settings: CliSettings, numbers: Sequence[int], *, skip_existing: bool) -> Report:
    """Store the conversations of `file` with these `numbers`, or all of them, each as a session."""
    found = source.read(file, settings)
    chosen, counter = source.choose(found, numbers), counter_for(settings.text("model"))
    if chosen[0].format == "ctxwin":
        cause = "this is a ctxwin export. `ctxwin sessions restore` keeps its users and summaries too."
        raise TranscriptError.at(source.name_of(file), cause)
    ids = _session_ids(file, settings.text("session"), found, chosen)
    keys = [SessionKey(settings.user, session_id) for session_id in ids]
    contents = []
    with progress("Counting", len(chosen)) as advance:
        for conversation in chosen:
            with source.located(file, conversation.place):
                contents.append(_contents(conversation, counter))
            advance()
    stored: list[Imported] = []
    skipped = []
    store, location = _open(settings)
    with closing(store), progress("Storing", len(chosen)) as advance:
        for key in () if skip_existing else keys:
            if store.head(key).epoch:
                raise _taken(key, 0)
        for conversation, key, whole in zip(chosen, keys, contents, strict=True):
            try:
                is_new = store.restore(key, whole)
            except StoreError as error:
                raise StoreError(f"{error} {_so_far(len(stored))} --skip-existing resumes.") from error
            if is_new:
                size = (whole.seq, sum(entry.tokens for entry in whole.entries))
                stored.append(Imported(conversation.number, key.session_id, conversation.title, *size))
            elif skip_existing:
                skipped.append(key.session_id)
            else:
                raise _taken(key, len(stored))
            advance()
    if any(conversation.tools for conversation in chosen):
        warn("Skipped the tool schemas: a session holds messages, and tools go with each request.")
    return Report(file, source.format_of(chosen), location, settings.user, stored, skipped)


def print_table(report: Report) -> None:
    """Print what was stored and what was skipped."""
    out, sessions = console(), report.sessions
    out.print(source.heading(report.file, report.format), style="bold")
    owner = f" of user {report.user_id}" if report.user_id else ""
    done = f"Stored {counted(len(sessions), 'session')}{owner} in {report.store}"
    out.print(printable(done), soft_wrap=True)
    if report.skipped:
        out.print(f"Skipped {counted(len(report.skipped), 'session')} that the store has already")
    if sessions:
        rows = table("Session", "Messages", "Tokens")
        for one in sessions[:_MOST_ROWS]:
            rows.add_row(printable(one.session_id), f"{one.messages:,}", f"{one.tokens:,}")
        out.print()
        out.print(rows)
    if len(sessions) > _MOST_ROWS:
        out.print(f"and {len(sessions) - _MOST_ROWS:,} more")


def _session_ids(
    file: str, given: str | None, found: Sequence[Conversation], chosen: Sequence[Conversation]
) -> list[str]:
    """A session id for each of `chosen`. A generated id does not depend on which others were chosen."""
    if given and len(chosen) == 1:
        return [given]
    if not given and len({one.id for one in found} - {""}) == len(found):
        return [one.id for one in chosen]
    if not given and file == source.STDIN:
        raise InvalidOptionError("Standard input has no name to give the session. Give --session ID.")
    stem = given or Path(file).stem
    return [stem] if len(found) == 1 else [f"{stem}-{one.number}" for one in chosen]


def _contents(conversation: Conversation, counter: TokenCounter) -> Contents:
    """Number and count the messages for storing.

    A message with no time takes that of the one before, so that old turns do not pass for today's.
    """
    messages = conversation.messages
    MessageLimits().check(messages)
    time = next(
        (message.created_at for message in messages if message.created_at), datetime.now(timezone.utc)
    )
    entries = []
    for seq, message in enumerate(messages, 1):
        time = message.created_at or time
        entries.append(entry_of(evolve(message, seq=seq, created_at=time), counter))
    return Contents(len(entries), entries)


def _open(settings: CliSettings) -> tuple[Store, str]:
    """The store, and its address with no password."""
    store = lasting_store(settings)
    is_file = "://" not in (path := settings.store.removeprefix("sqlite:///"))
    return store, os.path.expanduser(path) if is_file else getattr(store, "location", "")


def _taken(key: SessionKey, stored: int) -> StoreError:
    return StoreError(
        f"Session {key.session_id!r:.60} is in the store already. {_so_far(stored)}"
        " Give another --session, or --skip-existing."
    )


def _so_far(stored: int) -> str:
    return f"Stored {counted(stored, 'session')} before it." if stored else "Nothing was stored."
