"""Finds how many pages a PDF has, with a bound on the work that any file can cause."""

import io
import re
import time
import zlib
from itertools import islice
from math import ceil

BYTES_A_PAGE = 50_000
"""The bytes assumed for each page of a file whose pages cannot be found."""

_MOST_SECONDS = 2
_MOST_INFLATED = 2**20
_MOST_STREAMS = 2000
_MOST_SEARCHED = 32 * 2**20
_PAGE = re.compile(rb"/Type\s{0,9}/Page\b")
_PACKED_OBJECTS = re.compile(rb"/ObjStm\b.{0,200}?stream\r?\n", re.DOTALL)


def page_count(pdf: bytes) -> int:
    """The number of pages: from pypdf, else from the file's page objects, else guessed from its size."""
    return _declared(pdf) or _page_objects(pdf) or ceil(len(pdf) / BYTES_A_PAGE)


class _TimedFile(io.BytesIO):
    """A file that can no longer be read once its reader has worked for too long."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._deadline = time.thread_time() + _MOST_SECONDS

    def read(self, size: int | None = -1, /) -> bytes:
        if time.thread_time() > self._deadline:
            raise TimeoutError
        return super().read(size)


def _declared(pdf: bytes) -> int | None:
    try:
        from pypdf import PdfReader, apply_configuration

        with apply_configuration(
            zlib_maximum_output_length=_MOST_INFLATED,
            zlib_maximum_recovery_input_length=_MOST_INFLATED,
            lzw_maximum_output_length=_MOST_INFLATED,
            run_length_maximum_output_length=_MOST_INFLATED,
            brotli_maximum_output_length=_MOST_INFLATED,
        ):
            # Strict, as repairs are slow. The root of the page tree has the total, so no page is read.
            pages = PdfReader(_TimedFile(pdf), strict=True).root_object["/Pages"]
            count = pages["/Count"] if isinstance(pages, dict) else None
    except Exception:  # pypdf is optional, and raises errors of many kinds for a damaged file.
        return None
    return int(count) if isinstance(count, int) and 0 < count <= len(pdf) else None


def _page_objects(pdf: bytes) -> int:
    pages, room = len(_PAGE.findall(pdf)), _MOST_SEARCHED
    for stream in islice(_PACKED_OBJECTS.finditer(pdf, 0, _MOST_SEARCHED), _MOST_STREAMS):
        packed = memoryview(pdf)[stream.end() : stream.end() + _MOST_INFLATED]
        try:
            objects = zlib.decompressobj().decompress(packed, _MOST_INFLATED)
        except zlib.error:
            continue
        pages += len(_PAGE.findall(objects))
        if (room := room - len(objects)) < 0:
            break
    return pages
