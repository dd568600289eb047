"""Creates a notes folder, and says what it holds."""

from dataclasses import dataclass

from shared_core.cli.session import notes_of
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import counted, printable


@dataclass(frozen=True)
class Report:
    """The fields of `--json`."""

    notes: str
    created: list[str]


def init(settings: CliSettings) -> Report:
    """Create the starter files that the notes folder lacks."""
    folder = notes_of(settings)
    return Report(str(folder.path), folder.init())


def show(report: Report) -> None:
    """Print the files that were created."""
    place = printable(report.notes)
    if not report.created:
        print(f"Nothing is missing in {place}")
        return
    print(f"Created {counted(len(report.created), 'file')} in {place}")
    for name in report.created:
        print(f"  {name}")
    print("Edit index/INDEX.md first: it is sent with every request.")
