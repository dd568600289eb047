"""Reads sizes from the headers of inline media, without decoding the rest."""

import binascii
import struct

from shared_core.counters.images import Size

_URL_SAFE = str.maketrans("-_", "+/")
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_SEGMENTS = 2000


class Inline:
    """Bytes that are given raw, as base64, or as a base64 `data:` URL."""

    def __init__(self, data: str | bytes) -> None:
        if isinstance(data, bytes) and data[:256].isascii() and data[:4] not in (b"GIF8", b"RIFF", b"%PDF"):
            data = data.decode("latin-1")  # LlamaIndex keeps base64 in bytes.
        if isinstance(data, str):
            if data.startswith("data:"):
                data = data.partition(",")[2]
            if "\n" in data[:256]:
                data = "".join(data.split())
        self._data = data

    def __len__(self) -> int:
        if isinstance(self._data, bytes):
            return len(self._data)
        return (len(self._data) - self._data[-2:].count("=")) * 3 // 4

    def read(self, start: int, length: int) -> bytes:
        """Up to `length` bytes from `start`; none if the data is not base64."""
        if isinstance(self._data, bytes):
            return self._data[start : start + length]
        group, skip = divmod(start, 3)
        encoded = self._data[group * 4 : (start + length + 2) // 3 * 4]
        try:
            return binascii.a2b_base64(encoded.translate(_URL_SAFE) + "==")[skip : skip + length]
        except ValueError:
            return b""


def image_size(image: Inline) -> Size | None:
    """The width and height of a PNG, JPEG, GIF or WebP image."""
    try:
        size = _size(image)
    except struct.error:
        return None
    return size if size and min(size) > 0 else None


def _size(image: Inline) -> Size | None:
    head = image.read(0, 30)
    if head.startswith(b"\x89PNG\r\n\x1a\n"):
        return _pair(">II", head, 16)
    if head.startswith((b"GIF87a", b"GIF89a")):
        return _pair("<HH", head, 6)
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return _webp(head)
    return _jpeg(image) if head.startswith(b"\xff\xd8") else None


def _webp(head: bytes) -> Size | None:
    kind = head[12:16]
    if kind == b"VP8 ":
        width, height = _pair("<HH", head, 26)
        return width & 0x3FFF, height & 0x3FFF
    if kind == b"VP8L":
        (bits,) = struct.unpack_from("<I", head, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    if kind == b"VP8X":
        width_bytes, height_bytes = struct.unpack_from("3s3s", head, 24)
        return int.from_bytes(width_bytes, "little") + 1, int.from_bytes(height_bytes, "little") + 1
    return None


def _jpeg(image: Inline) -> Size | None:
    # Segments are stepped over, not searched: the Exif one may hold a thumbnail with a frame of its own.
    position = 2
    for _ in range(_JPEG_SEGMENTS):
        lead, marker, length, _depth, height, width = struct.unpack(">BBHBHH", image.read(position, 9))
        if lead != 0xFF:
            return None
        if marker in _JPEG_FRAMES:
            return width, height
        position += 1 if marker == 0xFF else 2 + length
    return None


def _pair(layout: str, data: bytes, start: int) -> Size:
    first, second = struct.unpack_from(layout, data, start)
    return first, second
