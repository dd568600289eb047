"""Parses time stamps as people write them. The order of day and month is deduced, never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone

from shared_core.transcripts.conversation import TranscriptError

ORDERS = ("dmy", "mdy", "ymd")

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,?\s)?"
_DATE = (
    rf"\d{{1,4}}[-/.]\s?\d{{1,2}}[-/.]\s?\d{{1,4}}|\d{{4}}年\d\d?月\d\d?日|\d{{8}}(?=T)"
    rf"|{_DAY}\.?[-\s](?:of\s)?{_MONTH},?[-\s]\d{{4}}|{_MONTH}\s{_DAY},?\s\d{{4}}|\d\d?-{_MONTH}-\d\d"
)
_CLOCK = r"(?:\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?|(?<=T)\d{6})(?:\s?[ap]\.?m\b\.?)?"
_ZONE = r"\s?(?:(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?|Z|UTC|GMT)"
STAMP = (
    rf"(?:{_CLOCK}(?:\son|,)?\s{_WEEKDAY}(?:{_DATE})"
    rf"|{_WEEKDAY}(?:{_DATE})(?:(?:T|,?\s{{0,2}}(?:at\s)?){_CLOCK}(?:{_ZONE})?)?|{_CLOCK})"
)
"""A date, a time of day, or both. Compile it with `re.IGNORECASE`."""

_STAMP, _FIND_DATE = re.compile(STAMP, re.I), re.compile(rf"(?<![\d:])(?:{_DATE})", re.I)
_FIND_CLOCK = re.compile(rf"({_CLOCK})({_ZONE})?", re.I)
_UNIX = re.compile(r"\d{9,19}(?:\.\d+)?")
_FIRST_UNIX, _LAST_UNIX = 10**8, 10**11


class Dates:
    """Reads one file's time stamps, and learns from them which orders of day and month are possible."""

    def __init__(self, order: str | None = None) -> None:
        self._orders = [order] if order else list(ORDERS)
        self._doubts: list[tuple[str, str, dict[str, date]]] = []

    def read(self, value: object, place: str) -> datetime | None:
        """Parse a time stamp, as UTC. None for a time of day with no date.

        An ambiguous date such as 03/04/26 may be read wrongly, so call `settled` after the whole file.
        """
        text = " ".join(str(value).split())
        try:
            if _UNIX.fullmatch(text) and float(text) >= _FIRST_UNIX:
                return _unix(float(text))
            if _STAMP.fullmatch(text):
                if not (day := _FIND_DATE.search(text)):
                    return None
                clock = _time_of_day(text[: day.start()] + text[day.end() :])
                return datetime.combine(self._day(day[0], place), clock).astimezone(timezone.utc)
        except TranscriptError:
            raise
        except (ValueError, OverflowError, OSError):
            pass
        raise TranscriptError.at(place, f"{value!r:.40} is not a time. Write it as 2026-03-04 09:30.")

    def settled(self) -> str | None:
        """The date order with which to read the file again, or None if no date was ambiguous.

        Raises `TranscriptError` if the file's dates leave the order open.
        """
        for place, text, days in self._doubts:
            if len(readings := sorted({days[order] for order in self._orders})) > 1:
                raise TranscriptError.at(
                    place,
                    f"{text} may be {' or '.join(map(str, readings))}, and no other date settles it."
                    f" Give --dates {' or '.join(self._orders)}.",
                )
        return self._orders[0] if self._doubts else None

    def _day(self, text: str, place: str) -> date:
        numbers = re.findall(r"\d+", text)
        if name := re.search(_MONTH, text, re.I):
            months = [n for n, month in enumerate(_MONTHS, 1) if month.startswith(name[0].lower().strip("."))]
            return _date(numbers[1], str(sum(months)), numbers[0])
        if len(numbers) == 1:
            return _date(text[:4], text[4:6], text[6:])
        if len(numbers[0]) == 4:
            return _date(*numbers)
        days = {}
        for order in ORDERS:
            with suppress(ValueError):
                days[order] = _date(*(numbers[order.index(unit)] for unit in "ymd"))
        if not days:
            raise ValueError(text)
        if not (possible := [order for order in self._orders if order in days]):
            orders = " or ".join(self._orders)
            raise TranscriptError.at(place, f"{text} is not in the order of the other dates ({orders}).")
        self._orders = possible
        if len({days[order] for order in possible}) > 1:
            self._doubts.append((place, text, days))
        return days[possible[0]]


def _unix(seconds: float) -> datetime:
    while seconds >= _LAST_UNIX:  # Milliseconds, or finer.
        seconds /= 1000
    return datetime.fromtimestamp(seconds, timezone.utc)


def _date(year: str, month: str, day: str) -> date:
    if len(year) not in (2, 4):
        raise ValueError(year)
    return date(int(year) + 2000 * (len(year) == 2), int(month), int(day))


def _time_of_day(text: str) -> time:
    if not (found := _FIND_CLOCK.search(text)):
        return time(tzinfo=timezone.utc)
    clock, zone = found[1].lower(), found[2] or ""
    digits = re.findall(r"\d+" if ":" in clock else r"\d\d", clock)
    hour, minute, second, fraction = [*digits, "0", "0"][:4]
    hours = int(hour)
    if "m" in clock:
        if hours > 12:
            raise ValueError(text)
        hours = hours % 12 + 12 * ("p" in clock)
    shift = [*map(int, re.findall(r"\d\d", zone)), 0, 0]
    offset = timedelta(hours=shift[0], minutes=shift[1]) * (-1 if "-" in zone else 1)
    return time(hours, int(minute), int(second), int(fraction.ljust(6, "0")[:6]), timezone(offset))
