"""Runs the guard on a size that the caller gives, and prints its decision."""

from dataclasses import dataclass

from shared_core.cli.commands.guard.rounds import Rounds
from shared_core.cli.session import key_of, notes_of, task_policy
from shared_core.cli.settings import CliSettings
from shared_core.cli.terminal import counted, print_facts, printable
from shared_core.errors import InvalidOptionError
from shared_core.notes.names import domain_file
from shared_core.policies.tasks import TaskTypes
from shared_core.policies.tasks.board import type_of
from shared_core.sessions.guard import Guard

EXIT_CODES = {"continue": 0, "compact": 3, "new_session": 4}
_ADVICE = {"continue": "go on", "compact": "compact", "new_session": "compact, and start a new session"}


@dataclass(frozen=True)
class Check:
    """The fields of `check --json`."""

    action: str
    reason: str
    size: int
    rounds: int
    task: str | None
    task_type: str | None
    score: float
    threshold: float
    notes_file: str | None
    notes_load: bool


@dataclass(frozen=True)
class Reset:
    """The fields of `reset --json`."""

    session: str
    user: str | None
    rounds: int


def check(settings: CliSettings, message: str, size: int) -> Check:
    """Count one round of the session, and decide what to do about a context of `size` tokens."""
    guard, folder, policy = guard_of(settings), notes_of(settings), task_policy(settings)
    types = TaskTypes(folder.task_types() if policy.types is None else policy.types)
    rounds, task = Rounds(settings.home).advance(key_of(settings), message, types)
    decision, kind = guard.decide(size, rounds), type_of(task.id)
    domain = types.domain(kind) if kind else None
    return Check(
        action=decision.action,
        reason=decision.reason,
        size=size,
        rounds=rounds,
        task=task.id or None,
        task_type=kind,
        score=task.score,
        threshold=policy.threshold,
        notes_file=domain_file(domain) if domain else None,
        notes_load=bool(domain and task.score >= policy.threshold and folder.notes(domain)),
    )


def reset(settings: CliSettings) -> Reset:
    """Forget the session's rounds and tasks."""
    return Reset(settings.session, settings.user, Rounds(settings.home).reset(key_of(settings)))


def show_check(report: Check) -> None:
    """Print the guard's decision as text."""
    weak = report.score < report.threshold
    lack = f"needs a match of {report.threshold}" if weak else "is missing or empty"
    state = "would load" if report.notes_load else lack
    print_facts(
        {
            "Decision": _ADVICE[report.action],
            "Reason": report.reason,
            "Rounds": f"{report.rounds:,} before this one",
            "Task": f"{report.task} (match {report.score})" if report.task else "none detected",
            "Notes": f"{report.notes_file} {state}" if report.notes_file else "none would load",
        }
    )


def show_reset(report: Reset) -> None:
    """Print which session was reset, and after how many rounds."""
    print(f"Reset the session {printable(report.session)} after {counted(report.rounds, 'round')}.")


def guard_of(settings: CliSettings) -> Guard:
    """A `Guard` with the thresholds in `settings`."""
    compact_at = settings.number("compact_at") or Guard.compact_at
    advise_at = settings.number("advise_at") or Guard.advise_at
    if compact_at > advise_at:
        raise InvalidOptionError(
            f"{settings.origin('compact_at')} ({compact_at:,}) must not be above "
            f"{settings.origin('advise_at')} ({advise_at:,})."
        )
    return Guard(compact_at, advise_at, settings.number("rounds") or Guard.rounds)
