"""`ctxwin count`."""

from shared_core.cli import flags
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import print_json


def count(
    file: flags.Transcript,
    model: flags.Model = None,
    conversation: flags.Conversations = None,
    format: flags.Format = None,
    dates: flags.Dates = None,
    as_json: flags.Json = False,
) -> None:
    """Count the tokens of a transcript.

    Each conversation in FILE is counted as one request, with its tool schemas.

    \b
    Example:
      ctxwin count chat.json --model gpt-4o
    """
    from shared_core.cli.commands.count import report as count_report

    settings = CliSettings(model=model, format=format, dates=dates)
    report = count_report.measure(file, settings, conversation or ())
    (print_json if as_json else count_report.print_table)(report)
