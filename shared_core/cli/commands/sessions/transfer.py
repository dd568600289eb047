"""Exports sessions, and restores an export."""

import os
import sys
from dataclasses import dataclass
from typing import Literal

from shared_core.cli.commands.sessions.queries import Row
from shared_core.cli.commands.sessions.store import create_store, existing_store, selected
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import counted, print_json, printable
from shared_core.errors import CtxwinError, InvalidOptionError
from shared_core.sessions import SessionFileError, Sessions

_STREAM = "-"
_IF_EXISTS: dict[str, Literal["raise", "skip", "replace"]] = {
    "raise": "raise",
    "skip": "skip",
    "replace": "replace",
}


@dataclass(frozen=True)
class Report:
    """The fields of `export --json` and `restore --json`."""

    store: str
    file: str
    sessions: list[Row]


def export(settings: CliSettings, file: str, *, force: bool, as_json: bool) -> None:
    """Write the selected sessions to `file`, or to standard output for `-`."""
    if file == _STREAM and as_json:
        raise InvalidOptionError("--json needs a FILE, because the export itself takes standard output.")
    if file != _STREAM and not force and os.path.isfile(os.path.expanduser(file)):
        raise CtxwinError(f"{file} exists. Give another name, or --force to replace it.")
    with existing_store(settings) as (store, location):
        selected(store, location, settings)
        written = Sessions(store).export(
            sys.stdout if file == _STREAM else file,
            user_id=settings.user or ...,
            session_id=settings.text("session"),
        )
    if as_json:
        print_json(Report(location, file, [Row.of(info) for info in written]))
    elif file != _STREAM:
        print(printable(f"Exported {counted(len(written), 'session')} to {file}."))


def restore(settings: CliSettings, file: str, *, as_json: bool) -> None:
    """Store the sessions of the export `file`, or of standard input for `-`."""
    if_exists = _IF_EXISTS[settings.choice("if_exists", _IF_EXISTS) or "raise"]
    if file != _STREAM and not os.path.exists(os.path.expanduser(file)):
        raise SessionFileError(f"There is no file at {file}.")
    create_store(settings)
    with existing_store(settings) as (store, location):
        try:
            stored = Sessions(store).restore(
                sys.stdin.buffer if file == _STREAM else file, if_exists=if_exists
            )
        except SessionFileError as error:
            cause = str(error).replace(
                'Pass if_exists="replace" or "skip"', "Give --if-exists replace or skip"
            )
            raise SessionFileError(f"{'standard input' if file == _STREAM else file}: {cause}") from error
    if as_json:
        print_json(Report(location, file, [Row.of(info) for info in stored]))
    else:
        print(printable(f"Restored {counted(len(stored), 'session')} to {location}."))
