"""`ctxwin replay`."""

import os
from collections.abc import Sequence
from typing import Annotated

import typer

from shared_core.cli import flags
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import counted, print_json, printable, progress
from shared_core.errors import InvalidOptionError


def replay(
    file: flags.Transcript,
    max_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="The most that a prompt may take. Required.")
    ] = None,
    model: flags.Model = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="May be repeated. [buffer, summary and hybrid]"),
    ] = None,
    html: Annotated[
        str | None, typer.Option(metavar="OUT", help="Write a page with charts and every prompt instead.")
    ] = None,
    conversation: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Which of the file's, from 1. May be repeated. [all; 5 on a page]"),
    ] = None,
    format: flags.Format = None,
    dates: flags.Dates = None,
    as_json: flags.Json = False,
) -> None:
    """Show what each policy would send for a transcript.

    Builds the prompt before every reply in FILE, and compares it with sending the whole history.
    No model is called.

    \b
    Example:
      ctxwin replay chat.json --max-tokens 4000 --model gpt-4o
    """
    from shared_core.cli.commands.replay import report as replay_report

    settings = CliSettings(max_tokens=max_tokens, model=model, format=format, dates=dates)
    if html is not None:
        if as_json:
            raise InvalidOptionError("Give either --html or --json.")
        _write_page(file, html, settings, policy or (), conversation or ())
        return
    report = replay_report.measure(file, settings, policy or (), conversation or ())
    (print_json if as_json else replay_report.print_table)(report)


def _write_page(
    file: str, out: str, settings: CliSettings, policies: Sequence[str], numbers: Sequence[int]
) -> None:
    from shared_core.analysis import report
    from shared_core.analysis.replay import KEEP_ALL, call_positions
    from shared_core.cli import source
    from shared_core.cli.commands.replay import report as replay_report
    from shared_core.counters import counter_for

    if not out.strip() or out == source.STDIN:
        raise InvalidOptionError("--html takes the path of a file, such as report.html.")
    if all(map(os.path.exists, paths := (file, os.path.expanduser(out)))) and os.path.samefile(*paths):
        raise InvalidOptionError(f"--html {out} would overwrite the transcript. Name another file.")
    max_tokens, model, named = replay_report.asked_for(settings, policies)
    library, found, counter = report.chart_library(), source.read(file, settings), counter_for(model)
    with source.located(file):
        chosen = report.choose(found, numbers)
        prompts = sum(len(call_positions(conversation.messages)) for conversation in chosen.values())
        with progress("Replaying", prompts * len({KEEP_ALL, *named})) as advance:
            figures = report.figures_of(
                chosen, named, max_tokens=max_tokens, counter=counter, on_call=advance
            )
    shown = ""
    if len(chosen) < len(found):
        shown = (
            f" It shows {counted(len(chosen), 'conversation')} of {len(found):,}; --conversation N chooses."
        )
    counting = f"{'estimated' if counter.margin else 'counted'}{f' for {model}' if model else ''}"
    title = os.path.basename(source.name_of(file))
    report.write_page(
        out, figures, library, title=title, notes=f"Tokens in this report are {counting}.{shown}"
    )
    print(printable(f"Wrote {out}.{shown}"))
