"""`ctxwin demo`."""

from typing import Annotated

import typer

from shared_core.cli import flags
from shared_core.cli.terminal import print_json


def demo(
    max_tokens: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most that a prompt may take.")
    ] = 800,
    as_json: flags.Json = False,
) -> None:
    """Run a long conversation through each policy.

    It goes through a LangChain chain and a LlamaIndex chat engine, where they are installed.
    The model is scripted, so no API key is needed.

    \b
    Example:
      ctxwin demo --max-tokens 500
    """
    from shared_core.cli.commands.demo import report as demo_report

    report = demo_report.measure(max_tokens)
    (print_json if as_json else demo_report.print_tables)(report)
