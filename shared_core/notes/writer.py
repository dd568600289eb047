"""Writes files atomically, under a lock that keeps other writers out."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shared_core.notes.names import NotesError, direct
from shared_core.notes.reader import unlinked

if sys.platform == "win32":
    import msvcrt

    def _acquire(handle: int) -> None:
        msvcrt.locking(handle, msvcrt.LK_LOCK, 1)

    def _release(handle: int) -> None:
        msvcrt.locking(handle, msvcrt.LK_UNLCK, 1)
else:
    import fcntl

    def _acquire(handle: int) -> None:
        fcntl.flock(handle, fcntl.LOCK_EX)

    def _release(handle: int) -> None:
        fcntl.flock(handle, fcntl.LOCK_UN)


@contextmanager
def locked(folder: Path) -> Iterator[Path]:
    """Hold `folder` against other threads and processes. Yields a free path for a draft."""
    try:
        direct(folder).mkdir(parents=True, exist_ok=True)
        with open(folder / ".lock", "ab", opener=unlinked) as lock:
            _acquire(lock.fileno())
            # One name for every draft, so that the text of a writer that was killed goes with the next.
            draft = folder / ".draft"
            try:
                draft.unlink(missing_ok=True)
                yield draft
            finally:
                draft.unlink(missing_ok=True)
                _release(lock.fileno())
    except OSError as error:
        raise NotesError(f"{error.filename or folder} cannot be written: {error.strerror}.") from error


def write_draft(draft: Path, text: str) -> None:
    draft.unlink(missing_ok=True)
    with open(draft, "xb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())


def also_as(source: Path, target: Path) -> bool:
    """Hard-link `source` as `target`, or rename it where links fail. Returns False if `target` exists."""
    if os.path.lexists(target):
        return False
    try:
        os.link(source, target)
    except FileExistsError:
        return False
    except OSError:
        os.rename(source, target)
    return True
