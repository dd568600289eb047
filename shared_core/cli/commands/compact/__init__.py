"""`ctxwin compact`."""

from typing import Annotated

import typer

from shared_core.cli import flags
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import print_json


def compact(
    context: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing and call no model.")] = False,
    store: flags.Store = None,
    session: flags.Session = None,
    user: flags.User = None,
    notes: flags.Notes = None,
    policy: flags.Policy = None,
    max_tokens: flags.MaxTokens = None,
    model: flags.Model = None,
    summarizer_model: flags.SummarizerModel = None,
    endpoint: flags.Endpoint = None,
    timeout: flags.Timeout = None,
    as_json: flags.Json = False,
) -> None:
    """Summarise a stored session's older turns.

    No message is deleted. If there is a notes folder, its latest summary is updated.
    An endpoint's key comes from CTXWIN_API_KEY.

    \b
    Example:
      ctxwin compact --store chat.db --session monday --dry-run
    """
    from shared_core.cli.commands.compact import report as compact_report

    report = compact_report.compact(CliSettings(**context.params), dry_run)
    (print_json if as_json else compact_report.show)(report)
