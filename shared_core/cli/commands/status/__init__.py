"""`ctxwin status`."""

import typer

from shared_core.cli import flags
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import print_json


def status(
    context: typer.Context,
    store: flags.Store = None,
    session: flags.Session = None,
    user: flags.User = None,
    notes: flags.Notes = None,
    policy: flags.Policy = None,
    max_tokens: flags.MaxTokens = None,
    model: flags.Model = None,
    as_json: flags.Json = False,
) -> None:
    """Show a session's token use and the size of its notes.

    It also shows what a new session would load. It changes no session.

    \b
    Example:
      ctxwin status --store chat.db --session monday
    """
    from shared_core.cli.commands.status import report as status_report

    report = status_report.measure(CliSettings(**context.params))
    (print_json if as_json else status_report.show)(report)
