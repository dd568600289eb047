"""The days that a text names."""

import re
from calendar import monthrange
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta

Span = tuple[date, date]
"""A first and a last day."""

MOST_SPANS = 6
_MONTH_NAMES = (
    "january jan januar janvier enero gennaio janeiro januari января январе",
    "february feb februar février febrero febbraio fevereiro februari февраля феврале",
    "march mar märz mars marzo março maart марта марте",
    "april apr avril abril aprile апреля апреле",
    "may mai mayo maggio maio mei мая мае",
    "june jun juni juin junio giugno junho июня июне",
    "july jul juli juillet julio luglio julho июля июле",
    "august aug août agosto augustus августа августе",
    "september sep sept septembre septiembre settembre setembro сентября сентябре",
    "october oct oktober octobre octubre ottobre outubro октября октябре",
    "november nov novembre noviembre novembro ноября ноябре",
    "december dec dezember décembre diciembre dicembre dezembro декабря декабре",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_DAYS_AGO = {
    **dict.fromkeys(
        ("today", "heute", "aujourd", "hoy", "oggi", "hoje", "сегодня", "今天", "今日", "오늘"), 0
    ),
    **dict.fromkeys(("yesterday", "gestern", "ayer", "ieri", "ontem", "вчера", "昨天", "昨日", "어제"), 1),
}
_UNITS = {"day": 1, "week": 7, "month": 30}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}

_WORD = re.compile(r"[^\W\d_]+")
_DAY_BEFORE = re.compile(r"\b(\d\d?)(?:st|nd|rd|th|er|\.)? ?(?:of |de )?$")
_AFTER = re.compile(r"\.? ?(?:(\d\d?)(?:st|nd|rd|th)?\b)?,? ?(?:of |de )?(\d{4}\b)?")
_PREPOSITION = re.compile(r"\b(?:in|of|during|last|since|early|late|mid|im|en|em|nel|в)[ -]$")
_ISO = re.compile(r"(?<!\d)(\d{4})[-/](\d\d?)[-/](\d\d?)(?!\d)")
_EAST_ASIAN = re.compile(r"(?:(\d{4})[年년] ?)?(\d\d?)[月월] ?(?:(\d\d?)[日号號일])?")
_AGO = re.compile(rf"\b(\d\d?|{'|'.join(_COUNTS)}|last) (day|week|month)(s? ago)?\b")


def named_days(text: str, today: Callable[[], date | None]) -> list[Span]:
    """The date ranges that `text` names, such as "3 May", "in March" or "two weeks ago".

    `today` is called only if a range depends on the current day.
    """
    text = text.lower()
    words = set(_WORD.findall(text))
    spans: list[Span] = []
    for year, month, day in _calendar_dates(text, words):
        if len(spans) >= MOST_SPANS:
            break
        anchor = None if year else today()
        years = [int(year)] if year else [anchor.year - back for back in range(3)] if anchor else []
        for number in years:
            with suppress(ValueError):
                first = date(number, month, int(day or 1))
                spans.append((first, first if day else first.replace(day=monthrange(number, month)[1])))
    for most, least in _days_ago(text, words):
        if len(spans) < MOST_SPANS and (anchor := today()):
            with suppress(OverflowError):
                spans.append((anchor - timedelta(most), anchor - timedelta(least)))
    return spans[:MOST_SPANS]


def _calendar_dates(text: str, words: set[str]) -> Iterator[tuple[str | None, int, str | None]]:
    for year, month, day in _ISO.findall(text) + ([] if text.isascii() else _EAST_ASIAN.findall(text)):
        yield year, int(month), day
    if words.isdisjoint(_MONTHS):
        return
    for word in _WORD.finditer(text):
        if word[0] in _MONTHS:
            lead = text[max(0, word.start() - 12) : word.start()]
            before, after = _DAY_BEFORE.search(lead), _AFTER.match(text, word.end())
            day, year = after.groups() if after else (None, None)
            day = before[1] if before else day
            # "May" and "March" are other words too, so a month needs a number or a preposition.
            if day or year or _PREPOSITION.search(lead):
                yield year, _MONTHS[word[0]], day


def _days_ago(text: str, words: set[str]) -> Iterator[tuple[int, int]]:
    for word, days in _DAYS_AGO.items():
        if word in words or (word > "\u3000" and word in text):
            yield days, days
    if "ago" in words or "last" in words:
        for count, unit, ago in _AGO.findall(text):
            size = _UNITS[unit]
            if count == "last":
                yield 2 * size - 1, 1
            elif ago:
                days = size * (_COUNTS.get(count) or int(count))
                yield days + size // 2, days - size // 2


def day_name(day: date, *, year: bool = False) -> str:
    """Format `day` as `17 Mar` or `17 Mar 2026`, whatever the locale."""
    month = "JanFebMarAprMayJunJulAugSepOctNovDec"[3 * day.month - 3 : 3 * day.month]
    return f"{day.day} {month} {day.year}" if year else f"{day.day} {month}"
