"""Finds exact values, such as ids, dates, paths and amounts, in prose and JSON."""

import re
import string
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from shared_core.text.json_text import Number, parse
from shared_core.text.secrets import CUT
from shared_core.text.spans import path_at, quantity_at, unit_at

LONGEST = 160
"""The most characters in a value. A longer run is data, not something that a model would type again."""
_DEEPEST = 40
_MOST = 10_000
"""The most values read from one JSON document: far more than any summary holds."""
_LONGEST_LABEL = 40


class Value(NamedTuple):
    """An exact value that was found in a text."""

    label: str
    """Its key, or else its kind."""
    text: str
    kind: str
    """`id`, `date`, `place` (a path, URL or address), `setting`, `amount`, `time` or `detail`."""


_HINT = re.compile(r"[0-9/@=\\]")
_NO_HINT = bytes(c for c in range(128) if chr(c) not in "0123456789/@=\\{[")
_AS_HINT = bytes(ord(" " if c in _NO_HINT else "0") for c in range(256))
# A run is found by its first digit or sign and then widened to the left, which is many times faster.
_REST_OF_RUN = re.compile(r"[0-9/@=\\](?:[\w.:~#$€£¥%&?+/@=\\-]|(?<=\d),(?=\d{3}\b))*", re.ASCII)
_START_OF_RUN = string.ascii_letters + "_.:~#$€£¥%&?+-"
_KIND = re.compile(
    r"(?P<time>\d\d?:\d\d(?::\d\d)?(?:[ap]m)?(?:\+\d)?|\d{4}-\d\d-\d\dT[\d:.+Z-]+)"
    r"|(?P<date>\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[/.]\d\d?[/.](?:\d\d){1,2})"
    r"|(?P<amount>-?[$€£¥]\d[\d,.]*[kKmM]?|\d[\d,.]*[%€$])"
    r"|(?P<place>[a-z][a-z0-9+]*://\S+|[\w.+-]+@[\w-]+\.[\w.-]+|(?:~|\.\.?)?/[\w.@-]{2,}(?:/[\w.@-]*)*"
    r"|[A-Za-z]:\\\S+|(?:[\w.-]+/)+[\w-]+\.[A-Za-z]\w{0,5}|\d{1,3}(?:\.\d{1,3}){3}(?::\d+|/\d\d?)?)"
    r"|(?P<setting>v?\d+\.\d+\.\d+[\w.+-]*|\d+(?:\.\d+)?(?:[KMGT]i?B|[MG]i?|[kmg]b|ms))"
    r"|(?P<number>-?\d{1,4}(?:\.\d+)?|\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+\.\d+)"
    r"|(?P<word>\d{1,4}(?:-?[a-z]+|[AP]M)(?:-[a-z]+)*|\d{1,2}[-/]\d{1,2})"
    r"|(?P<id>#\d{2,}|(?=\D*\d)[#+]?\w[\w.:/@#-]{2,}\w)",
    re.ASCII,
)
_ASSIGNMENT = re.compile(r"-{0,2}([A-Za-z_][\w.-]*)(?:={1,2}|:(?![/\\]))(.+)")
_CODE = re.compile(r"[A-Z]{5,12}")
_ID_KEY = re.compile(r"(?:^|[_\W])(?:id|ID|uuid|number|code|sku|ref)s?$|[a-z](?:Id|ID)s?$")
_JOINED = re.compile(r"[\u4e00-\u9fff]?[A-Z]{1,3}[·•]$")
"""The start of an id that has a raised dot in it, as a number plate may."""
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_WRITTEN_DATE = re.compile(
    rf"{_MONTH} \d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}}\b)?|\b\d\d?(?:st|nd|rd|th)? {_MONTH},? \d{{4}}\b"
    r"|(?:\d{4}年)?\d\d?月\d\d?[日号]"
)
_NAMED = re.compile(
    r"(?:(?:\b(?:port|time-?out|limit|size|version|retries|workers|threads|replicas|ttl|max|min|budget|pid"
    r"|order|ticket|room|seat|invoice|number|id|interval|delay|retention|expiry"
    r"|duration|make (?:that|it))|_[a-z]+)(?: (?:is|was|set|now|to|of|at))*"
    r"|(?:端口|超时|版本|上限|预算|号)[是为改成设置]{0,3})[ :=：`*]{0,4}$",
    re.IGNORECASE,
)


def may_have_values(text: str) -> bool:
    """A quick pre-check for `values_in`: False only if `text` surely holds no value."""
    return not text.isascii() or bool(text.encode().translate(None, _NO_HINT))


def values_in(text: str) -> list[Value]:
    """The values of `text`, in order."""
    data = None if text[:1].isalpha() else parse(text)
    if data is not None:
        return list(islice(_in_json(data, "", 0), _MOST))
    return _in_prose(text)


def kind_of(text: str, key: str = "") -> str:
    """Classify a whole JSON string or number, given its `key`, as one of the kinds of `Value.kind`."""
    if not 0 < len(text) <= LONGEST or " " in text or not text.isprintable():
        return "detail"
    kind = _shape(text)
    if kind not in ("", "number", "word") and not isinstance(text, Number):
        return kind
    return "id" if _ID_KEY.search(key) or _CODE.fullmatch(text) else "detail"


def _in_json(data: Any, key: str, depth: int) -> Iterator[Value]:
    if depth > _DEEPEST:
        return
    if isinstance(data, dict):
        for name, value in data.items():
            kind = kind_of(name) if _HINT.search(name) else "detail"
            # A key such as address1 is a field; one such as card_4421 is a record's id.
            if kind != "detail" and sum(map(str.isdigit, name)) != 1:
                yield Value(key or kind, name, kind)
                inner = key
            elif name == "id":  # A bare "id" says nothing, so the parent's key is added.
                inner = f"{key[-_LONGEST_LABEL:]} id".lstrip()
            else:
                inner = " ".join(name[-_LONGEST_LABEL:].split())
            yield from _in_json(value, inner, depth + 1)
    elif isinstance(data, list):
        for value in data:
            yield from _in_json(value, key, depth + 1)
    elif isinstance(data, bool):
        yield Value(key or "value", str(data).lower(), "detail")
    elif data and CUT not in data[-1]:
        kind = kind_of(data, key)
        inside = _in_prose(data) if kind == "detail" and not isinstance(data, Number) else []
        if inside:
            yield from inside
        elif kind != "detail" or (key and len(data) <= 30 and data.isprintable()):
            yield Value(key or kind, str(data), kind)


def _in_prose(text: str) -> list[Value]:
    found: list[Value] = []
    end = 0
    for match in _REST_OF_RUN.finditer(text, _first_hint(text)):
        place = match.start()
        if place < end or (text[place - 1 : place] == "#" and _is_bare_number(text, match)):
            continue
        left = text[max(0, place - LONGEST) : place]
        start = place - len(left) + len(left.rstrip(_START_OF_RUN))
        run = text[start : match.end()].rstrip(".:?&-=").lstrip(":?&")
        if not 0 < len(run) <= LONGEST or text.startswith(CUT, match.end()):
            continue
        start = text.index(run, start)
        if joined := _JOINED.search(text, max(0, start - 8), start):
            found.append(Value("id", joined[0] + run, "id"))
            end = match.end()
            continue
        kind, stop = _shape(run), match.end()
        if kind in ("", "id") and (pair := _ASSIGNMENT.fullmatch(run)):
            kind = kind_of(pair[2], pair[1]).replace("detail", "setting")
            found.append(Value(pair[1][-_LONGEST_LABEL:], pair[2], kind))
            continue
        if text[start - 1 : start + 1] == "</" and text.startswith(">", stop):
            continue  # A closing tag, which only looks like a path.
        if kind == "place":
            run = max(run, path_at(text, start)[:LONGEST], key=len)
            stop = max(stop, start + len(run))
        elif (whole := quantity_at(text, start)) and whole.end() >= start + len(run):
            kind, run, (start, stop) = whole.lastgroup or kind, whole[0], whole.span()
        elif kind in ("number", "word") and (date := _date_around(text, start)):
            kind, run, (start, stop) = "date", date[0], date.span()
        elif kind == "number" and _NAMED.search(text, max(0, start - 32), start):
            kind, run = "setting", run + unit_at(text, start + len(run))
            stop = max(stop, start + len(run))
        if kind not in ("", "number", "word"):
            found.append(Value(kind, run, kind))
            end = stop
    return found


def _first_hint(text: str) -> int:
    """Where the search can start. Most of a text is passed over much faster this way than by a pattern."""
    return max(0, text.encode().translate(_AS_HINT).find(b"0")) if text.isascii() else 0


def _is_bare_number(text: str, digits: re.Match[str]) -> bool:
    """Whether a short number after a `#` lacks a word before it, such as "order", that makes it an id."""
    number, sign = digits[0].rstrip(".:?&-="), digits.start() - 1
    return len(number) < 7 and number.isdigit() and not text[max(0, sign - 2) : sign].strip().isalpha()


def _shape(run: str) -> str:
    match = _KIND.fullmatch(run)
    return (match and match.lastgroup) or ""


def _date_around(text: str, place: int) -> re.Match[str] | None:
    dates = _WRITTEN_DATE.finditer(text, max(0, place - 12), place + 24)
    return next((date for date in dates if date.start() <= place < date.end()), None)
