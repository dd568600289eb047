"""PDFs, video and sound. The files are built here, from their formats' specifications."""

import base64
import io
import itertools
import struct
import sys
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shared_core import Message, token_breakdown
from shared_core.counters import pdf as pdf_module


def cost(data, mime, model="gemini-2.5-flash"):
    part = {"type": "file", "mime_type": mime, "base64": base64.b64encode(data).decode()}
    return token_breakdown([Message("user", [part])], model).media


def pdf(pages, padding=0):
    file, page = io.BytesIO(), Image.new("1", (8, 8))
    page.save(file, "PDF", save_all=True, append_images=[page] * (pages - 1), title="x" * padding)
    return file.getvalue()


def packed_pdf(tree, pages=0, padding=0):
    """A PDF 1.5 file whose catalog, page tree and pages are all in one compressed stream."""
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", tree, *[b"<</Type/Page/Parent 2 0 R>>"] * pages]
    starts = itertools.accumulate(map(len, objects[:-1]), initial=0)
    index = b"".join(b"%d %d " % pair for pair in enumerate(starts, 1))
    packed, n = zlib.compress(index + b"".join(objects) + b" " * padding), len(objects)
    body = b"%%PDF-1.5\n%d 0 obj\n<</Type/ObjStm/N %d/First %d/Filter/FlateDecode/Length %d>>\nstream\n"
    body = body % (n + 1, n, len(index), len(packed)) + packed + b"\nendstream\nendobj\n"
    rows = [(0, 0, 0), *((2, n + 1, i) for i in range(n)), (1, 9, 0)]
    table = b"".join(struct.pack(">BHH", *row) for row in rows)
    xref = b"%d 0 obj\n<</Type/XRef/W[1 2 2]/Size %d/Root 1 0 R/Length %d>>\nstream\n"
    xref = xref % (n + 2, n + 2, len(table)) + table + b"\nendstream\nendobj\n"
    return body + xref + b"startxref\n%d\n%%%%EOF\n" % len(body)


@pytest.fixture(params=["with pypdf", "without pypdf"])
def either_way(request, monkeypatch):
    if request.param == "with pypdf":
        pytest.importorskip("pypdf")
    else:
        monkeypatch.setitem(sys.modules, "pypdf", None)


def test_a_pdf_is_priced_by_its_pages_whatever_its_size(either_way):
    assert cost(pdf(100), "application/pdf") == 25_800
    assert cost(pdf(1, padding=1_000_000), "application/octet-stream") == 258
    assert cost(packed_pdf(b"<</Type/Pages/Count 7>>", 7), "application/pdf") == 7 * 258


def test_claude_pays_for_each_pages_text_and_image():
    assert cost(pdf(10), "application/pdf", "claude-sonnet-4-5") == 10 * (1500 + 31 * 40)


def test_pypdf_leaves_out_pages_that_were_removed_from_the_tree():
    pytest.importorskip("pypdf")
    assert cost(packed_pdf(b"<</Type/Pages/Count 2>>", 7), "application/pdf") == 2 * 258


def test_pypdf_is_stopped_when_it_has_worked_too_long(monkeypatch):
    monkeypatch.setattr(pdf_module, "_MOST_SECONDS", -1)
    assert cost(packed_pdf(b"<</Type/Pages/Count 2>>", 7), "application/pdf") == 7 * 258


@pytest.mark.parametrize(
    ("tree", "padding"),
    [
        (b"<</Type/Pages/Count 999999999999>>", 0),
        (b"<</Type/Pages/Count -1>>", 0),
        (b"<</Type/Pages/Kids[2 0 R 2 0 R]/Count 2 0 R>>", 0),
        (b"[" * 5000, 0),
        (b"<</Type/Pages/Count 50>>", 20_000_000),
    ],
    ids=["huge", "negative", "circular", "deep", "bomb"],
)
def test_a_hostile_pdf_is_priced_by_the_pages_that_it_holds(either_way, tree, padding):
    assert cost(packed_pdf(tree, 3, padding), "application/pdf") == 3 * 258


def test_a_pdf_that_cannot_be_read_is_priced_by_its_size(either_way):
    assert cost(b"%PDF-1.7\n" + bytes(290_000), "application/pdf") == 6 * 258


def box(kind, content):
    return struct.pack(">I4s", 8 + len(content), kind) + content


def mp4(seconds, track=b"vide", size=1000, version=0):
    times = struct.pack(">B19xIQ" if version else ">B11xII", version, 600, 600 * seconds)
    index = box(b"mvhd", times) + box(b"trak", box(b"mdia", box(b"hdlr", bytes(8) + track)))
    return box(b"ftyp", b"isom") + box(b"mdat", bytes(size)) + box(b"moov", index)


WEBM = b"\x1a\x45\xdf\xa3\x80\x2a\xd7\xb1\x83\x0f\x42\x40\x44\x89\x88" + struct.pack(">d", 10_000)
AVI = b"RIFF\0\0\0\0AVI LIST\0\0\0\0hdrlavih\x38\0\0\0" + struct.pack("<I12xI", 40_000, 250)
FLAC = b"fLaC" + bytes(14) + struct.pack(">Q", 44_100 << 44 | 441_000)
OPUS = b"OggS" + bytes(24) + b"OpusHead" + bytes(500) + b"OggS\0\4" + struct.pack("<q", 480_000)
MP3 = b"ID3\4\0\0\0\0\1\0" + bytes(128) + b"\xff\xfb\x90\0" + bytes(159_996)
VARIABLE_MP3 = b"\xff\xfb\x94\0" + bytes(32) + b"Xing" + struct.pack(">II", 1, 416)


@pytest.mark.parametrize(
    ("data", "tokens"),
    [
        (mp4(10, size=5_000_000), 2630),
        (mp4(10, version=1), 2630),
        (mp4(10, b"soun"), 2950),
        (WEBM, 2630),
        (WEBM + b"\x86\x86A_OPUS", 2950),
        (AVI, 2630),
        (bytes(1_250_000), 2950),
    ],
    ids=["mp4", "long header", "mp4 with sound", "webm", "webm with sound", "avi", "no header"],
)
def test_ten_seconds_of_video(data, tokens):
    assert cost(data, "video/mp4") == tokens


@pytest.mark.parametrize("data", [mp4(10, b"soun"), WEBM, FLAC, OPUS, MP3, VARIABLE_MP3], ids=len)
def test_ten_seconds_of_sound(data):
    assert cost(data, "audio/x-any") == 320


@given(
    st.sampled_from([mp4(10, size=0), WEBM, AVI, FLAC, OPUS, VARIABLE_MP3]), st.integers(1, 70), st.binary()
)
def test_a_damaged_header_costs_at_most_a_day(data, kept, rest):
    assert 263 <= cost(data[:kept] + rest, "video/mp4") <= 295 * 24 * 3600
