"""Reads how long a video or a recording lasts from its header, without decoding the rest."""

import struct
from typing import NamedTuple

from shared_core.counters.headers import Inline

_MOST_BOXES = 1000
_HEAD = 2**16
_MOST_INDEX = 2**23
_LONGEST = 24 * 3600
_MP3_KILOBITS = (
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)


class Duration(NamedTuple):
    """How long a recording or a video lasts, and whether it has sound."""

    seconds: float
    has_sound: bool = True


def duration(media: Inline) -> Duration | None:
    """The length of MP4, MOV, M4A, WebM, Matroska, AVI, WAV, FLAC, Ogg or MP3 data.

    None if its header gives no plausible length.
    """
    try:
        found = _read(media, media.read(0, _HEAD))
    except (struct.error, ArithmeticError, LookupError, ValueError):
        return None
    return found if found and 0 < found.seconds <= _LONGEST else None


def _read(media: Inline, head: bytes) -> Duration | None:
    if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide"):
        return _mp4(media)
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return _matroska(head)
    if head.startswith(b"RIFF") and head[8:12] == b"AVI ":
        microseconds, frames = struct.unpack_from("<I12xI", head, 32)
        return Duration(frames * microseconds / 1e6, b"auds" in head)
    if head.startswith(b"RIFF") and head[8:12] == b"WAVE":
        return Duration(len(media) / struct.unpack_from("<I", head, head.index(b"fmt ") + 16)[0])
    if head.startswith(b"fLaC"):
        (bits,) = struct.unpack_from(">Q", head, 18)
        return Duration(bits % 2**36 / (bits >> 44))
    return _ogg(media, head) if head.startswith(b"OggS") else _mp3(media, head)


def _mp4(media: Inline) -> Duration | None:
    position = 0
    for _ in range(_MOST_BOXES):
        box = media.read(position, 16)
        size, kind = struct.unpack_from(">I4s", box)
        if size == 1:
            (size,) = struct.unpack_from(">Q", box, 8)
        if kind == b"moov":
            index = media.read(position, min(size or _MOST_INDEX, _MOST_INDEX))
            at = index.index(b"mvhd") + 4
            scale, ticks = struct.unpack_from(">20xIQ" if index[at] else ">12xII", index, at)
            return Duration(ticks / scale, b"soun" in index or size > _MOST_INDEX)
        if size < 8 or (position := position + size) >= len(media):
            break
    return None


def _matroska(head: bytes) -> Duration | None:
    scale_at = head.index(b"\x2a\xd7\xb1") + 4
    nanoseconds = int.from_bytes(head[scale_at : scale_at + (head[scale_at - 1] & 0x7F)], "big")
    near = head[max(0, scale_at - 512) : scale_at + 512]
    for element, layout in ((b"\x44\x89\x88", ">d"), (b"\x44\x89\x84", ">f")):
        if element in near:
            (ticks,) = struct.unpack_from(layout, near, near.index(element) + 3)
            return Duration(ticks * nanoseconds / 1e9, b"A_" in head)
    return None


def _ogg(media: Inline, head: bytes) -> Duration:
    tail = media.read(max(0, len(media) - _HEAD), _HEAD)
    (samples,) = struct.unpack_from("<q", tail, tail.rindex(b"OggS") + 6)
    if b"OpusHead" in head[:100]:
        return Duration(samples / 48_000)
    return Duration(samples / struct.unpack_from("<I", head, head.index(b"\x01vorbis", 0, 100) + 12)[0])


def _mp3(media: Inline, head: bytes) -> Duration | None:
    start = 0
    if head.startswith(b"ID3"):
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
    frame = media.read(start, 64)
    if frame[0] != 0xFF or frame[1] & 0xE6 != 0xE2:
        return None
    version = frame[1] >> 3 & 3  # 3 is MPEG 1; 2 and 0 have a half and a quarter of its sample rate.
    if (at := max(frame.find(b"Xing"), frame.find(b"Info"))) > 0 and frame[at + 7] & 1:
        rate = (44_100, 48_000, 32_000)[frame[2] >> 2 & 3] / {3: 1, 2: 2, 0: 4}[version]
        (frames,) = struct.unpack_from(">I", frame, at + 8)
        return Duration(frames * (1152 if version == 3 else 576) / rate)
    return Duration((len(media) - start) / (125 * _MP3_KILOBITS[version == 3][frame[2] >> 4]))
