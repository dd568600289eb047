"""The latest summary and its archive: the only files that ctxwin changes."""

import os
import re
from collections.abc import Callable
from datetime import date
from itertools import count
from pathlib import Path

from shared_core.errors import warn
from shared_core.notes.encodings import decode
from shared_core.notes.marks import ANY_SESSION, Marked, marked, read_marked, source_of
from shared_core.notes.names import NotesError, direct
from shared_core.notes.reader import start_of
from shared_core.notes.writer import also_as, locked, write_draft

_SUMMARY = re.compile(r"(?:latest|\d{4}-\d\d-\d\d)-summary(?:-\d+)?\.md")
_BREAK = re.compile(r"\n|[.!?:,;]\s|[。！？：，；]")
_TELLING = 12
"""A phrase of so many bytes that two summaries share was carried from one to the other."""
_NAMED = 5


def write(latest: Path, text: str, session_id: str, day: date, wanted: Callable[[], bool]) -> None:
    with locked(latest.parent) as draft:
        if not wanted():
            return
        before = _read(direct(latest)) if os.path.lexists(latest) else None
        sources = {source_of(session_id)}
        if before and before.day and _repeats(text, before.body):
            sources |= before.sources
        content = marked(text, day, sources)
        after = read_marked(content)
        if before and (before.body, before.sources) == (after.body, after.sources):
            return
        write_draft(draft, content)
        kept = _archive(latest, before.day or day.isoformat()) if before and before.body else None
        os.replace(draft, latest)
    if kept and before and before.edited:
        warn(f"{latest} was edited by hand, and is kept as {kept.name}. Put what should last in the notes.")


def forget(folder: Path, session_id: str | None) -> int:
    """Delete the summaries that may hold this session's text, or for None any. Returns how many."""
    if not folder.is_dir():
        return 0
    deleted, edited = 0, []
    with locked(folder):
        for path in sorted(folder.iterdir()):
            summary = path.is_file() and not path.is_symlink() and path.suffix == ".md" and _read(path)
            if not summary or not summary.body or not (summary.day or _SUMMARY.fullmatch(path.name)):
                continue
            if session_id is None or summary.sources & {source_of(session_id), ANY_SESSION}:
                if summary.edited:
                    edited.append(path.name)
                else:
                    path.unlink()
                    deleted += 1
    if edited:
        names = ", ".join(edited[:_NAMED]) + (f" and {len(edited) - _NAMED} more" * (len(edited) > _NAMED))
        warn(f"Edited by hand, so not deleted from {folder}: {names}. Take the forgotten text out yourself.")
    return deleted


def _read(path: Path) -> Marked:
    if not path.is_file():
        raise NotesError(f"{path} is not a file. Move it away.")
    return read_marked(decode(start_of(path)).text)


def _repeats(text: str, earlier: str) -> bool:
    lines = {line for line in earlier.splitlines() if line.startswith("- ")}
    if not lines.isdisjoint(text.splitlines()):
        return True
    phrases = (phrase.strip(" -*#.") for phrase in _BREAK.split(earlier))
    return earlier in text or any(len(phrase.encode()) >= _TELLING and phrase in text for phrase in phrases)


def _archive(latest: Path, day: str) -> Path:
    """Keep `latest` byte for byte, under the first free name of its day."""
    names = (f"{day}-summary.md" if n == 1 else f"{day}-summary-{n}.md" for n in count(1))
    kept = next(path for path in map(latest.with_name, names) if also_as(latest, path))
    if latest.exists() and not latest.samefile(kept):
        return _archive(latest, day)  # An editor, which takes no lock, has just saved it.
    return kept
