"""`ctxwin replay`."""

from typing import Annotated

import typer


def replay(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="OpenAI-format JSON or JSON Lines; - for standard input.")
    ],
    max_tokens: Annotated[int, typer.Option(min=1, metavar="N", help="The most that a prompt may take.")],
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Count as this model does. Default: an estimate.")
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="buffer, summary or hybrid; may be repeated. Default: all three."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Show what each policy would send for a transcript.

    Builds the prompt before every reply in FILE, and compares it with sending the whole history.
    No model is called.

    \b
    Example:
      ctxwin replay chat.json --max-tokens 4000 --model gpt-4o
    """
    from shared_core.cli import replay_report

    report = replay_report.measure(file, max_tokens, model, policy or ())
    if as_json:
        replay_report.print_json(report)
    else:
        replay_report.print_table(report)
