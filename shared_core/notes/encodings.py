"""Decodes a note's bytes, in whichever encoding an editor saved it."""

import codecs
import json
import re
from typing import NamedTuple

_CONTROLS = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_NOT_ASCII = re.compile("[^\x00-\x7f]")
# Another script or code page, read as Windows-1252, gives long runs, or symbols and capitals inside words.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[^\x00-\x7f]{5}|[A-Za-z][¡-¬¯-³¶¸¹¼-¿ƒ†‡ˆ‰˜][A-Za-z]|[a-z][À-ÖØ-ÞŠŒŽŸ]|[ƒ‚][^\s][ƒ‚]"
)
_INSIDE_A_WORD = re.compile("[A-Za-z][À-ÿ]|[À-ÿ][A-Za-z]")
_EVERYDAY_SHARE = 0.75
_STRAY_NULS = 8
"""Valid UTF-8 with under one NUL in so many bytes is damaged, and no UTF-16."""
_KOREAN_SAMPLE = 6
_LAST_HANGUL_ROW = 0xC8


class Decoded(NamedTuple):
    text: str
    """The text, with every line ending changed to a line feed."""
    sure: bool
    """Whether all of it could be decoded. If not, the unreadable parts are U+FFFD."""


def decode(data: bytes, *, whole: bool = True) -> Decoded:
    """Detect the encoding of `data` and decode it. Unless `whole`, it may end in mid-character."""
    unicode = _unicode_form(data)
    text = _strictly(data, unicode, whole)
    if text is None and unicode == "utf-8" and not _mostly_utf8(data):
        text = _legacy(data, whole)
    sure = text is not None and not _CONTROLS.search(text)
    if text is None or not sure:
        text = _CONTROLS.sub("\ufffd", data.decode(unicode, "replace"))
    return Decoded(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), sure)


def _unicode_form(data: bytes) -> str:
    form = json.detect_encoding(data)
    if form in ("utf-8", "utf-16-le", "utf-16-be") and b"\0" in data:
        # With no mark, the high bytes of spaces, digits and line ends tell the order.
        even, odd = data[::2].count(0), data[1::2].count(0)
        if (even + odd) * _STRAY_NULS < len(data) and _strictly(data, "utf-8", False) is not None:
            return "utf-8"
        if b" \0" in data or b"\0 " in data or b"\n\0" in data or b"\0\n" in data or form != "utf-8":
            return "utf-16-le" if odd > even else "utf-16-be"
    return form


def _strictly(data: bytes, encoding: str, whole: bool) -> str | None:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(data, whole)
    except UnicodeError:
        return None


def _mostly_utf8(data: bytes) -> bool:
    found = _NOT_ASCII.findall(data.decode("utf-8", "replace"))
    return found.count("\ufffd") * 3 <= len(found)


def _legacy(data: bytes, whole: bool) -> str | None:
    chinese, western = _strictly(data, "gb18030", whole), _strictly(data, "cp1252", whole)
    if western is not None and (_NOT_WESTERN.search(western) or _has_utf8_letters(western)):
        western = None
    if chinese is None or not _reads_as_chinese(chinese):
        return western
    return None if western and _INSIDE_A_WORD.search(western) else chinese


def _has_utf8_letters(western: str) -> bool:
    return re.search("[ÂÃ][\xa1-\xbf]|â€", western) is not None


def _reads_as_chinese(text: str) -> bool:
    """Whether most of it is the punctuation and the 3,755 everyday characters of GB 2312."""
    codes = [character.encode("gb18030") for character in _NOT_ASCII.findall(text)]
    rows = [code[0] for code in codes if len(code) == 2 and code[1] >= 0xA1]
    everyday = [row for row in rows if 0xB0 <= row <= 0xD7]
    # Korean in EUC-KR is valid here too, but fills only the first rows.
    if len(everyday) >= _KOREAN_SAMPLE and max(everyday) <= _LAST_HANGUL_ROW:
        return False
    punctuation = sum(row in (0xA1, 0xA2, 0xA3) for row in rows)
    return bool(everyday) and len(everyday) + punctuation >= _EVERYDAY_SHARE * len(codes)
