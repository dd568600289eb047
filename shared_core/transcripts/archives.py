"""The transcript inside a ZIP archive or a gzip file. Nothing is written to disk."""

import gzip
import io
import re
import zipfile
import zlib

from shared_core.transcripts.conversation import TranscriptError
from shared_core.transcripts.file_state import Reading

_MOST_BYTES = 2**30
_EXPORT = re.compile(r"(.*/)?conversations(-\d+)?\.json")
_MAC_FILE = re.compile(r"__MACOSX/.*|(.*/)?\.DS_Store")


def unpack(data: bytes, reading: Reading) -> list[bytes]:
    """The contents to read: `data` itself, or what it holds if it is ZIP or gzip.

    An export may be several.
    """
    try:
        if data.startswith(b"PK\x03\x04"):
            return _members(zipfile.ZipFile(io.BytesIO(data)), reading)
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MOST_BYTES + 1)
            _check_size(len(data))
    except TranscriptError:
        raise
    # zipfile raises RuntimeError for a password, and for a kind of compression that it lacks.
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        cause = "it needs a password" if "encrypted" in str(error) else "it is damaged or cut off"
        raise TranscriptError(f"the archive cannot be unpacked: {cause}.") from None
    return [data]


def _members(archive: zipfile.ZipFile, reading: Reading) -> list[bytes]:
    names = sorted(n for n in archive.namelist() if not n.endswith("/") and not _MAC_FILE.fullmatch(n))
    chosen = [name for name in names if _EXPORT.fullmatch(name)]
    if not chosen and len(names) != 1:
        raise TranscriptError(
            f"the ZIP archive holds {len(names):,} files, and no conversations.json. Unpack it, and name one."
        )
    chosen = chosen or names
    for name in names:
        if name not in chosen:
            reading.note("Skipped another file in the archive", f"{name!r:.60}")
    _check_size(sum(archive.getinfo(name).file_size for name in chosen))
    return [archive.read(name) for name in chosen]


def _check_size(size: int) -> None:
    if size > _MOST_BYTES:
        raise TranscriptError("the archive holds more than 1 GiB. Unpack it first.")
