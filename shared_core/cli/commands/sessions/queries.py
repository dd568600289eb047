"""Lists, shows and searches stored sessions."""

from dataclasses import dataclass
from datetime import datetime, timezone
from textwrap import indent
from typing import Any

from shared_core.cli.commands.sessions.store import existing_store, name_of, one, selected
from shared_core.cli.commands.sessions.text import body, harmless, print_hit
from shared_core.cli.session import key_of
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import console, counted, print_json, printable, table
from shared_core.errors import InvalidOptionError
from shared_core.messages import Message
from shared_core.stores.base import SessionInfo
from shared_core.window import ContextWindow


@dataclass(frozen=True)
class Row:
    """One session in a listing."""

    session: str
    user: str | None
    messages: int
    tokens: int
    updated: str | None

    @classmethod
    def of(cls, info: SessionInfo) -> "Row":
        """The row for `info`, with its time as ISO text in UTC."""
        return cls(info.session_id, info.user_id, info.messages, info.tokens, _time(info.updated))


@dataclass(frozen=True)
class Listing:
    """The fields of `list --json`."""

    store: str
    sessions: list[Row]


@dataclass(frozen=True)
class Transcript:
    """The fields of `show --json`."""

    store: str
    session: str
    user: str | None
    total_messages: int
    messages: list[dict[str, Any]]


@dataclass(frozen=True)
class Found:
    """The fields of `search --json`."""

    store: str
    query: str
    hits: list[dict[str, Any]]


def listing(settings: CliSettings) -> Listing:
    """List the store's sessions: one user's if a user is given, or else everyone's."""
    with existing_store(settings) as (store, location):
        return Listing(location, [Row.of(info) for info in store.sessions(settings.user or ...)])


def print_listing(report: Listing) -> None:
    """Print the sessions as a table."""
    if not report.sessions:
        print(f"There are no sessions to list in {printable(report.store)}.")
        return
    rows = table("Session", "User", "Messages", "Tokens", "Updated (UTC)")
    rows.columns[1].justify = "left"
    for row in report.sessions:
        names = printable(row.session), printable(row.user or "-")
        rows.add_row(*names, f"{row.messages:,}", f"{row.tokens:,}", _minute(row.updated))
    console().print(rows)


def show(settings: CliSettings, last: int | None, *, as_json: bool) -> None:
    """Print a session's messages, or only the `last` few."""
    with existing_store(settings) as (store, location):
        info = one(store, location, settings)
        messages = [entry.message for entry in store.read(key_of(settings))][-(last or 0) :]
    if as_json:
        fields = [_fields(message) for message in messages]
        print_json(Transcript(location, info.session_id, info.user_id, info.messages, fields))
        return
    size = f"{counted(info.messages, 'message')}, {counted(info.tokens, 'token')}"
    print(printable(f"The {name_of(info.session_id, info.user_id)}: {size}. Times are in UTC."))
    for message in messages:
        marks = [message.role, message.name, _minute(_time(message.created_at)), "pinned" * message.pinned]
        print(f"\n#{message.seq}  {printable('  '.join(filter(None, marks)))}")
        # Indented, so that no line of a message can pass for the heading of another.
        print(indent(harmless(body(message)), "  "))


def search(settings: CliSettings, query: str, limit: int, *, as_json: bool) -> None:
    """Print the messages that match `query`, grouped by session, since scores compare only within one."""
    if not query.strip():
        raise InvalidOptionError("QUERY must not be empty.")
    found = []
    with existing_store(settings) as (store, location):
        for info in selected(store, location, settings):
            with ContextWindow(store=store, session_id=info.session_id, user_id=info.user_id) as window:
                if hits := window.search(query, limit):
                    found.append((info, hits))
    if as_json:
        fields = [
            {"session": info.session_id, "user": info.user_id, "score": hit.score, **_fields(hit.message)}
            for info, hits in found
            for hit in hits
        ]
        print_json(Found(location, query, fields))
        return
    for info, hits in found:
        print(printable(f"In {name_of(info.session_id, info.user_id)}:"))
        for hit in hits:
            print_hit(hit.message, query)
    if not found:
        print("No message matches.")


def _fields(message: Message) -> dict[str, Any]:
    return {
        "number": message.seq,
        "role": message.role,
        "text": body(message),
        "created_at": _time(message.created_at),
        "pinned": message.pinned,
    }


def _time(time: datetime | None) -> str | None:
    if time is None:
        return None
    return (time.astimezone(timezone.utc) if time.tzinfo else time.replace(tzinfo=timezone.utc)).isoformat()


def _minute(time: str | None) -> str:
    return time[:16].replace("T", " ") if time else "-"
