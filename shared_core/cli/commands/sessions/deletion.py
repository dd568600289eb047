"""Deletes messages, a session or a user, once that is confirmed."""

import sys
from dataclasses import dataclass
from typing import NamedTuple

from shared_core.cli.commands.sessions.store import name_of, one, selected
from shared_core.cli.session import key_of, notes_of, opened
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import counted, printable
from shared_core.errors import CtxwinError, InvalidOptionError
from shared_core.sessions import Sessions
from shared_core.text.index.postings import MAX_SEQ


class Target(NamedTuple):
    """What to delete, from typed flags alone: a leftover environment variable must not choose it."""

    session: str | None
    user: str | None
    messages: tuple[int, ...]
    everything: bool


@dataclass(frozen=True)
class Report:
    """The fields of `forget --json`."""

    store: str
    user: str | None
    sessions: list[str]
    """The ids of the sessions that were deleted whole."""
    messages: int
    notes: str | None
    """The notes folder from which the affected summaries were removed, if there is one."""


def forget(settings: CliSettings, target: Target, yes: bool) -> Report:
    """Delete `target`, after asking for confirmation unless `yes`."""
    _check(target)
    folder, user = notes_of(settings), settings.user
    if settings.text("notes") and not folder.root.is_dir():
        raise CtxwinError(f"There is no notes folder at {folder.root}. Check {settings.origin('notes')}.")
    notes = folder.root if folder.path.is_dir() else None
    with opened(settings) as session:
        store, location = session.window.store, session.location
        if target.everything:
            whole = store.sessions(user)
            if not whole and not notes:
                selected(store, location, settings)
            count = sum(info.messages for info in whole)
            what = f"user {user!r}, with {counted(len(whole), 'session')} and {counted(count, 'message')},"
            _confirm(what, location, yes)
            Sessions(store, notes=notes).forget_user(user or "")
        elif target.messages:
            whole, name = [], name_of(one(store, location, settings).session_id, user)
            entries = store.fetch(key_of(settings), [n for n in target.messages if n <= MAX_SEQ])
            if absent := set(target.messages) - {entry.seq for entry in entries}:
                raise CtxwinError(f"The {name} has no message {min(absent)}. Nothing was deleted.")
            _confirm(f"{counted(len(entries), 'message')} of {name}", location, yes)
            count = session.window.forget(*target.messages)
        else:
            whole = [one(store, location, settings)]
            count = whole[0].messages
            _confirm(f"{name_of(settings.session, user)}, with {counted(count, 'message')},", location, yes)
            Sessions(store, notes=notes).forget(settings.session, user)
    deleted = [info.session_id for info in whole]
    return Report(location, user, deleted, count, str(folder.path) if notes else None)


def show(report: Report) -> None:
    """Print what was deleted."""
    whole = f"{counted(len(report.sessions), 'session')} and " if report.sessions else ""
    print(f"Deleted {whole}{counted(report.messages, 'message')}, with all that was derived from them.")
    if report.notes:
        print(printable(f"Notes that people wrote stay in {report.notes}."))


def _check(target: Target) -> None:
    if not target.everything:
        if target.session is None:
            raise InvalidOptionError(
                "Say what to forget: --session ID, --session ID --message N, or --user ID --all."
            )
    elif target.session is not None or target.messages:
        raise InvalidOptionError("--all goes with --user alone, not with --session or --message.")
    elif target.user is None:
        raise InvalidOptionError("--all needs --user ID. No flag forgets every user.")


def _confirm(what: str, location: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise InvalidOptionError(f"This would delete {what} from {location}. Give --yes to do so.")
    print(printable(f"Delete {what} from {location}?"), file=sys.stderr)
    print("It cannot be undone. [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CtxwinError("Nothing was deleted.")
