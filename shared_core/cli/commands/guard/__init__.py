"""`ctxwin guard`."""

from typing import Annotated

import typer

from shared_core.cli import flags
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import print_json

app = typer.Typer(rich_markup_mode=None)


@app.callback()
def _group() -> None:
    """Decide when to compact, and when to start afresh.

    \b
    Example:
      ctxwin guard check --message "Deploy the API" --context-size 52000
    """


@app.command()
def check(
    context: typer.Context,
    message: Annotated[str, typer.Option(metavar="TEXT", help="The user's next message.")],
    context_size: Annotated[int, typer.Option(min=0, metavar="N", help="The tokens in the context.")],
    session: flags.Session = None,
    user: flags.User = None,
    notes: flags.Notes = None,
    compact_at: flags.CompactAt = None,
    advise_at: flags.AdviseAt = None,
    rounds: flags.Rounds = None,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Exit with 3 to compact, or 4 for a new session.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Count a round, and say what to do before it.

    Prints the decision, its reason, the message's task and whether that task's notes would load.
    It compacts nothing. The exit code is 0 for every decision, unless --exit-code is given.

    \b
    Example:
      ctxwin guard check --message "Deploy the API" --context-size 52000
    """
    from shared_core.cli.commands.guard import report as guard_report

    report = guard_report.check(CliSettings(**context.params), message, context_size)
    (print_json if as_json else guard_report.show_check)(report)
    if exit_code:
        raise typer.Exit(guard_report.EXIT_CODES[report.action])


@app.command()
def reset(session: flags.Session = None, user: flags.User = None, as_json: flags.Json = False) -> None:
    """Forget a session's rounds and current task.

    \b
    Example:
      ctxwin guard reset --session monday
    """
    from shared_core.cli.commands.guard import report as guard_report

    report = guard_report.reset(CliSettings(session=session, user=user))
    (print_json if as_json else guard_report.show_reset)(report)
