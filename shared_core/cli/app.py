"""Lists the commands, and turns their errors into one line and an exit code.

A command imports what it needs when it runs, so that `--help` starts at once.
"""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from shared_core.cli.commands import guard, notes, sessions
from shared_core.cli.commands.chat import chat
from shared_core.cli.commands.compact import compact
from shared_core.cli.commands.count import count
from shared_core.cli.commands.demo import demo
from shared_core.cli.commands.import_ import import_
from shared_core.cli.commands.replay import replay
from shared_core.cli.commands.status import status
from shared_core.cli.endpoint import EndpointError
from shared_core.cli.terminal import complain
from shared_core.errors import CtxwinError, CtxwinWarning, InvalidOptionError

FAILED, MISUSED, INTERRUPTED = 1, 2, 130
_MOST_WARNINGS = 5

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(demo)
app.command()(replay)
app.command()(count)
app.command("import")(import_)
app.command()(chat)
app.add_typer(sessions.app, name="sessions")
app.command()(status)
app.command()(compact)
app.add_typer(notes.app, name="notes")
app.add_typer(guard.app, name="guard")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Conversation memory for LangChain and LlamaIndex.

    \b
    Example:
      ctxwin demo
    """
    if version:
        from importlib import metadata

        print("ctxwin", metadata.version("ctxwin"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")  # A framework's deprecations are nothing that a user can act on here.
        warnings.simplefilter("always", CtxwinWarning)
        code = _run(arguments)
    if code == 0:
        texts = list(dict.fromkeys(str(warning.message) for warning in caught))
        for text in texts[:_MOST_WARNINGS]:
            complain("warning", text)
        if len(texts) > _MOST_WARNINGS:
            complain("warning", f"and {len(texts) - _MOST_WARNINGS:,} more.")
    return code


def _run(arguments: Sequence[str] | None) -> int:
    try:
        return int(app(arguments, prog_name="ctxwin", standalone_mode=False) or 0)
    except (CtxwinError, EndpointError) as error:
        complain("error", str(error))
        return MISUSED if isinstance(error, InvalidOptionError) else FAILED
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except Exception as error:
        # The class of a usage error is click's or typer's own, depending on typer's version.
        if not hasattr(error, "format_message"):
            raise
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "ctxwin"
        complain("error", f"{error.format_message().rstrip('.')} (see `{command} --help`)")
        return MISUSED
