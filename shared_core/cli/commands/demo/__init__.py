"""`ctxwin demo`."""

from dataclasses import asdict
from typing import Annotated

import typer

from shared_core.cli import flags
from shared_core.cli.terminal import print_json


def demo(
    max_tokens: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most that a prompt of the chat may take.")
    ] = 800,
    as_json: flags.Json = False,
) -> None:
    """Run a long chat and an agent through each policy.

    They run in LangChain and LlamaIndex, where those are installed.
    The model is scripted, so no API key is needed.

    \b
    Example:
      ctxwin demo --max-tokens 500
    """
    from shared_core.cli.commands.demo import agent, chat

    talk, work = chat.measure(max_tokens), agent.measure()
    if as_json:
        print_json(talk, agent=asdict(work))
    else:
        chat.print_report(talk)
        agent.print_report(work)
        chat.print_next_steps(talk)
