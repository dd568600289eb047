"""The comment at the top of a summary file, which shows its sources and whether a person has edited it."""

import re
from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from shared_core.notes.names import digest

SUMMARY_BYTES = 2048
ANY_SESSION = "*"
_MOST_SOURCES = 8
_MARK = re.compile(
    r"<!--\s*ctxwin\s+(?P<day>\d{4}-\d\d-\d\d)\s+from=(?P<sources>[\w*,]+)\s+sum=(?P<sum>\w+)\s*-->\n?",
    re.ASCII,
)
_ANY_MARK = re.compile(r"<!--\s*ctxwin\b[^>\n]{0,300}-->\n?")


class Marked(NamedTuple):
    body: str
    day: str | None
    sources: frozenset[str]
    """Hashes of the sessions whose text the file may hold. `ANY_SESSION` if it has no mark."""
    edited: bool


def source_of(session_id: str) -> str:
    return digest(session_id, 12)


def shown(text: str) -> str:
    """`text` without ctxwin's comments, ready for a prompt."""
    return _ANY_MARK.sub("", text).strip()


def read_marked(text: str) -> Marked:
    body, mark = shown(text), _MARK.search(text)
    if mark is None:
        return Marked(body, None, frozenset([ANY_SESSION]), edited=True)
    return Marked(body, mark["day"], frozenset(mark["sources"].split(",")), mark["sum"] != digest(body, 16))


def marked(text: str, day: date, sources: Collection[str]) -> str:
    """The content of a summary file: the mark, then `text`, cut to `SUMMARY_BYTES` in all."""
    names = ANY_SESSION if len(sources) > _MOST_SOURCES else ",".join(sorted(sources))
    start = f"<!-- ctxwin {day.isoformat()} from={names} sum="
    body = _cut(_plain(text), SUMMARY_BYTES - len(f"{start}{digest('', 16)} -->\n\n"))
    return f"{start}{digest(body, 16)} -->\n{body}\n"


def _plain(text: str) -> str:
    """What reads back as it was written, and cannot pass for a mark."""
    text = re.sub("[\x00-\x08\x0e-\x1f\ud800-\udfff]", "\ufffd", re.sub("\r\n?", "\n", text))
    return re.sub(r"<(?=!--\s*ctxwin)", "‹", text).strip()


def _cut(text: str, most: int) -> str:
    data = text.encode()
    if len(data) <= most:
        return text
    start = data[: most - len("\n…".encode())].decode(errors="ignore")
    lines = start.rpartition("\n")[0].rstrip()
    # One long line must not cost most of the room.
    return f"{lines}\n…" if len(lines) * 2 >= len(start) else f"{start}…"
