"""Reading a file that a person may be editing."""

import os
import stat
import time
from pathlib import Path
from typing import NamedTuple

from shared_core.errors import warn
from shared_core.notes.encodings import decode
from shared_core.notes.names import is_direct

MOST_BYTES = 256 * 1024
# Some file systems keep times to two seconds, so a file this young may change and look the same.
_SETTLED_NS = 2_000_000_000


class _Seen(NamedTuple):
    stamp: tuple[int, ...] | None
    source: bytes | str
    """The bytes, or why there were none."""
    text: str


class Reader:
    """Gives a file's text, or "". It warns once for each version of a file."""

    def __init__(self) -> None:
        self._seen: dict[Path, _Seen] = {}

    def text(self, path: Path) -> str:
        try:
            return self._read(path)
        except (FileNotFoundError, NotADirectoryError):
            self._seen.pop(path, None)
            return ""
        except OSError as error:
            return self._refused(path, error.strerror or type(error).__name__)

    def _read(self, path: Path) -> str:
        status, seen = os.lstat(path), self._seen.get(path)
        stamp = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if seen and seen.stamp == stamp:
            return seen.text
        if not is_direct(path):
            return self._refused(path, "it is behind a link, and links are not followed")
        if not stat.S_ISREG(status.st_mode):
            return self._refused(path, "it is not a file")
        settled = time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) > _SETTLED_NS
        data = start_of(path)
        text = seen.text if seen and seen.source == data else _text_of(path, data)
        self._seen[path] = _Seen(stamp if settled else None, data, text)
        return text

    def _refused(self, path: Path, cause: str) -> str:
        seen, self._seen[path] = self._seen.get(path), _Seen(None, cause, "")
        if not seen or seen.source != cause:
            warn(f"{path} was not read: {cause}.")
        return ""


def start_of(path: Path) -> bytes:
    """The file's first `MOST_BYTES`, and one more if it is longer."""
    with open(path, "rb", opener=unlinked) as file:
        return file.read(MOST_BYTES + 1)


def unlinked(path: str, flags: int) -> int:
    """An opener that refuses a link, even one that was put there after the path was checked."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o666)


def _text_of(path: Path, data: bytes) -> str:
    whole = len(data) <= MOST_BYTES
    text, sure = decode(data[:MOST_BYTES], whole=whole)
    if not whole:
        warn(f"{path} is too long: only its first {MOST_BYTES // 1024} KB were read. Shorten it.")
    if not sure:
        warn(f"The encoding of {path} could not be told, so part of it is unreadable. Save it as UTF-8.")
    return text
