"""`ctxwin notes`."""

import typer

from shared_core.cli import flags
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import print_json

app = typer.Typer(rich_markup_mode=None)


@app.callback()
def _group() -> None:
    """Set up the folder of Markdown notes.

    \b
    Example:
      ctxwin notes init
    """


@app.command()
def init(notes: flags.Notes = None, user: flags.User = None, as_json: flags.Json = False) -> None:
    """Create the starter files that are missing.

    A file that exists is never changed.

    \b
    Example:
      ctxwin notes init --notes docs/notes
    """
    from shared_core.cli.commands.notes import report as notes_report

    report = notes_report.init(CliSettings(notes=notes, user=user))
    (print_json if as_json else notes_report.show)(report)
