"""`ctxwin import`."""

from typing import Annotated

import typer

from shared_core.cli import flags
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import print_json


def import_(
    file: flags.Transcript,
    store: flags.Store = None,
    session: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Its id; ID-1, ID-2 and so on for several. [from the file]"),
    ] = None,
    user: flags.User = None,
    model: flags.Model = None,
    conversation: flags.Conversations = None,
    format: flags.Format = None,
    dates: flags.Dates = None,
    skip_existing: Annotated[
        bool, typer.Option("--skip-existing", help="Pass over sessions that are in the store.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Store a transcript, as a session for each conversation.

    Each session is stored whole or not at all, and one that exists is never added to.

    \b
    Example:
      ctxwin import chat.json --store chat.db --session support-17
    """
    from shared_core.cli.commands.import_ import report as import_report

    settings = CliSettings(store=store, session=session, user=user, model=model, format=format, dates=dates)
    report = import_report.run(file, settings, conversation or (), skip_existing=skip_existing)
    (print_json if as_json else import_report.print_table)(report)
