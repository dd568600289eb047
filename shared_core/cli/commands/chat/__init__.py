"""`ctxwin chat`."""

from typing import Annotated

import typer

from shared_core.cli import flags


def chat(
    context: typer.Context,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model to talk to. Required.")] = None,
    endpoint: flags.Endpoint = None,
    store: flags.Store = None,
    session: flags.Session = None,
    user: flags.User = None,
    notes: flags.Notes = None,
    policy: flags.Policy = None,
    max_tokens: flags.MaxTokens = None,
    summarizer_model: flags.SummarizerModel = None,
    timeout: flags.Timeout = None,
    compact_at: flags.CompactAt = None,
    advise_at: flags.AdviseAt = None,
    rounds: flags.Rounds = None,
) -> None:
    """Talk to a model, in a session that is stored and resumed.

    Type /help for the commands. With piped input, each line is a message.

    The endpoint's key, if it needs one, comes from CTXWIN_API_KEY. With no endpoint, OPENAI_BASE_URL and
    OPENAI_API_KEY are used; with neither of those, nothing is sent.

    \b
    Example:
      ctxwin chat --endpoint http://localhost:11434/v1 --model qwen3
    """
    from shared_core.cli.commands.chat import loop as chat_loop

    raise typer.Exit(chat_loop.run(context.params))
