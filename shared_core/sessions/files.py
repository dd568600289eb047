"""Reads and writes the lines of an export, given a path or an open file."""

import codecs
import io
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import IO, Any

from shared_core.errors import InvalidOptionError
from shared_core.sessions.errors import SessionFileError

File = str | os.PathLike[str] | IO[str] | IO[bytes]

_CHUNK = 1 << 16
_SPOOL_BYTES = 8 << 20
_OTHER_FILES = {
    b"\x1f\x8b": "is compressed with gzip. Unpack it, or pass gzip.open(path)",
    b"PK\x03\x04": "is a ZIP archive. Unpack it first",
    b"SQLi": "is a SQLite database. Export its sessions first",
}


def spool() -> IO[bytes]:
    """Scratch space: in memory while it is small, and then in a file with no name."""
    return tempfile.SpooledTemporaryFile(_SPOOL_BYTES)


@contextmanager
def writer(file: File) -> Iterator[Callable[[bytes], object]]:
    """Yield a function that writes lines of UTF-8. A path is replaced only if the block raises nothing."""
    if isinstance(file, str | os.PathLike):
        with _reporting(file, "written"), _replacing(os.path.expanduser(file)) as opened:
            yield opened.write
        return
    stream = _stream(file, "write")
    try:
        stream.write(b"")
    except TypeError:
        # Escapes mean the same in any encoding that the stream may have.
        plain = codecs.lookup(getattr(stream, "encoding", None) or "utf-8").name.startswith("utf")
        yield lambda line: stream.write(line.decode() if plain else json.dumps(json.loads(line)) + "\n")
    else:
        yield stream.write


def read_lines(file: File) -> Iterator[str]:
    """The lines of UTF-8, UTF-16 or UTF-32, with any line ending, and with or without a byte-order mark."""
    if isinstance(file, str | os.PathLike):
        with _reporting(file, "read"), open(os.path.expanduser(file), "rb") as opened:
            yield from read_lines(opened)
        return
    number = 1
    parts: list[str] = []
    try:
        for text in _texts(_stream(file, "read")):
            *ends, rest = text.split("\n")
            for end in ends:
                yield "".join([*parts, end]).removeprefix("\ufeff")
                number, parts = number + 1, []
            parts.append(rest)
    except UnicodeDecodeError as error:
        number += error.object[: error.start].decode(error.encoding, "replace").count("\n")
        cause = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding.upper()}"
        raise SessionFileError.at(number, f"{cause}. Save the file as UTF-8.") from None
    yield "".join(parts).removeprefix("\ufeff")


def _texts(stream: Any) -> Iterator[str]:
    start = stream.read(4)
    decoder = None if isinstance(start, str) else codecs.getincrementaldecoder(_encoding(start))()
    newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
    chunks: Iterable[Any] = iter(lambda: stream.read(_CHUNK), start[:0])
    yield from map(newlines.decode, chain([start], chunks))
    yield newlines.decode(start[:0], final=True)


def _encoding(start: bytes) -> str:
    for magic, cause in _OTHER_FILES.items():
        if start.startswith(magic):
            raise SessionFileError(f"The file {cause}.")
    return json.detect_encoding(start)


def _stream(file: Any, verb: str) -> Any:
    if not hasattr(file, verb):
        raise InvalidOptionError(f"file must be a path or an open file, not {type(file).__name__}.")
    able = getattr(file, "readable" if verb == "read" else "writable", lambda: True)
    if getattr(file, "closed", False) or not able():
        raise InvalidOptionError(f"file is not open to {verb}.")
    return file


@contextmanager
def _reporting(path: str | os.PathLike[str], verb: str) -> Iterator[None]:
    if not os.fspath(path) or "\0" in os.fsdecode(path):
        raise InvalidOptionError("file must be the path of a file, such as 'sessions.jsonl'.")
    try:
        yield
    except OSError as error:
        raise SessionFileError(f"{os.fspath(path)} cannot be {verb}: {error.strerror or error}.") from error


@contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as opened:  # A pipe or a device must stay what it is.
            yield opened
        return
    path = os.path.realpath(path)
    handle, draft = tempfile.mkstemp(".tmp", ".ctxwin-", os.path.dirname(path))
    try:
        with open(handle, "wb") as opened:
            yield opened
            opened.flush()
            os.fsync(handle)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
