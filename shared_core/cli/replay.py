"""`ctxwin replay`."""

from typing import Annotated

import typer

from shared_core.cli import flags
from shared_core.cli.settings import Settings
from shared_core.cli.terminal import print_json


def replay(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="OpenAI-format JSON or JSON Lines; - for standard input.")
    ],
    max_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="The most that a prompt may take. Required.")
    ] = None,
    model: flags.Model = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="May be repeated. [buffer, summary and hybrid]"),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Show what each policy would send for a transcript.

    Builds the prompt before every reply in FILE, and compares it with sending the whole history.
    No model is called.

    \b
    Example:
      ctxwin replay chat.json --max-tokens 4000 --model gpt-4o
    """
    from shared_core.cli import replay_report

    report = replay_report.measure(file, Settings(max_tokens=max_tokens, model=model), policy or ())
    if as_json:
        print_json(report)
    else:
        replay_report.print_table(report)
