"""`ctxwin sessions`."""

from typing import Annotated

import typer

from shared_core.cli import flags
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import print_json

app = typer.Typer(rich_markup_mode=None)

_OnlyUser = Annotated[str | None, typer.Option(metavar="ID", help="Only this user's. [everyone's]")]
_OnlySession = Annotated[str | None, typer.Option(metavar="ID", help="Only this conversation. [all]")]


@app.callback()
def _group() -> None:
    """List, read, search, export and forget stored sessions.

    \b
    Example:
      ctxwin sessions list --store chat.db
    """


@app.command("list")
def list_(store: flags.Store = None, user: _OnlyUser = None, as_json: flags.Json = False) -> None:
    """List the sessions, with their sizes.

    \b
    Example:
      ctxwin sessions list --store chat.db --user ada
    """
    from shared_core.cli.commands.sessions import queries

    report = queries.listing(CliSettings(store=store, user=user))
    (print_json if as_json else queries.print_listing)(report)


@app.command()
def show(
    store: flags.Store = None,
    session: flags.Session = None,
    user: flags.User = None,
    last: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the newest N. [all]")] = None,
    as_json: flags.Json = False,
) -> None:
    """Print a session's messages, with their numbers.

    \b
    Example:
      ctxwin sessions show --session monday --last 10
    """
    from shared_core.cli.commands.sessions import queries

    settings = CliSettings(store=store, session=session, user=user)
    queries.show(settings, last, as_json=as_json)


@app.command()
def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="The words to find.")],
    store: flags.Store = None,
    session: _OnlySession = None,
    user: _OnlyUser = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most hits in a session.")] = 5,
    as_json: flags.Json = False,
) -> None:
    """Find messages by their words.

    \b
    Example:
      ctxwin sessions search "spare key" --user ada
    """
    from shared_core.cli.commands.sessions import queries

    queries.search(CliSettings(store=store, session=session, user=user), query, limit, as_json=as_json)


@app.command()
def export(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Where to write, or - for standard output.")],
    store: flags.Store = None,
    session: _OnlySession = None,
    user: _OnlyUser = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: flags.Json = False,
) -> None:
    """Write sessions, with their summaries, as JSON Lines.

    \b
    Example:
      ctxwin sessions export ada.jsonl --user ada
    """
    from shared_core.cli.commands.sessions import transfer

    settings = CliSettings(store=store, session=session, user=user)
    transfer.export(settings, file, force=force, as_json=as_json)


@app.command()
def restore(
    file: Annotated[str, typer.Argument(metavar="FILE", help="An export, or - for standard input.")],
    store: flags.Store = None,
    if_exists: Annotated[
        str, typer.Option(metavar="WHAT", help="For a session that is stored: raise, skip or replace.")
    ] = "raise",
    as_json: flags.Json = False,
) -> None:
    """Store the sessions of an export.

    The whole file is checked before a session is stored.

    \b
    Example:
      ctxwin sessions restore ada.jsonl --store moved.db
    """
    from shared_core.cli.commands.sessions import transfer

    transfer.restore(CliSettings(store=store, if_exists=if_exists), file, as_json=as_json)


@app.command()
def forget(
    session: Annotated[str | None, typer.Option(metavar="ID", help="The session to forget.")] = None,
    message: Annotated[
        list[int] | None, typer.Option(min=1, metavar="N", help="Only this message of it; may be repeated.")
    ] = None,
    user: flags.User = None,
    everything: Annotated[bool, typer.Option("--all", help="Every session of --user.")] = False,
    store: flags.Store = None,
    notes: flags.Notes = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: flags.Json = False,
) -> None:
    """Delete messages, a session or a user, for good.

    Their summaries go too, in the store and in the notes folder. It asks first on a terminal, and needs
    --yes elsewhere.

    \b
    Example:
      ctxwin sessions forget --session monday --message 7 --message 8
      ctxwin sessions forget --session monday
      ctxwin sessions forget --user ada --all
    """
    from shared_core.cli.commands.sessions import deletion

    target = deletion.Target(session, user, tuple(sorted(set(message or ()))), everything)
    report = deletion.forget(CliSettings(store=store, session=session, user=user, notes=notes), target, yes)
    (print_json if as_json else deletion.show)(report)
