"""This module reads times as people and programs write them. It never guesses the order of day and
month.

It does not use dateutil, which guesses that order, fills in a missing day, and reads UTC+1 as
-01:00.
"""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

from fairplay.records.options import DateOrder

_WEEKDAY = re.compile(
    r"\(?\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?\)?,?|\(?[월화수목금토일]요일\)?|\([월화수목금토일]\)"
)
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_MONTH = r"(?P<b>[a-z]{3})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_YEAR = r"(?:(?P<Y>\d{4})|(?P<y>\d\d))"
# Each group with a one-letter name is named after its code in strptime.
_DATES = (
    r"(?P<Y>\d{4}) ?[-/.년] ?(?P<m>\d\d?) ?[-/.월] ?(?P<d>\d\d?)[.일]?",
    r"(?P<y>\d\d)년 ?(?P<m>\d\d?)월 ?(?P<d>\d\d?)일",
    r"(?P<Y>\d{4})(?P<m>\d\d)(?P<d>\d\d)",
    r"(?P<G>\d{4})-?w(?P<V>\d\d)-?(?P<u>\d)",
    r"(?P<Y>\d{4})-(?P<j>\d{3})",
    f"{_DAY}[- ]{_MONTH},?[- ]{_YEAR}",
    rf"{_MONTH} {_DAY},? (?P<Y>\d{{4}})",
)
_AM_PM = r"오전|오후|[ap]\.?m\.?"
_CLOCK = (
    rf"(?:(?:t|,? )(?:(?P<half>{_AM_PM}) ?)?(?P<hour>\d\d|\d(?=[:시]| ?[ap]))"
    r"(?:(?::|시 ?)?(?P<minute>\d\d|\d(?=분))"
    r"(?:(?::|분 ?)?(?P<second>\d\d|\d(?=초))(?:[.,](?P<fraction>\d+))?)?)?[시분초]?"
    rf"(?: ?(?P<meridiem>{_AM_PM}))?"
    r"(?: ?(?:(?P<zone>z|utc|gmt|kst)|(?:utc|gmt)?"
    r"(?P<sign>[+-])(?P<hours>\d\d|\d(?!\d))(?::?(?P<minutes>[0-5]\d))?))?)?"
)
_FORMS = [re.compile(day + _CLOCK, re.ASCII) for day in _DATES]
_ANY_ORDER = re.compile(
    r"(?P<first>\d\d?)[-/.] ?(?P<middle>\d\d?)[-/.] ?(?P<last>\d{4}|\d\d?)\.?" + _CLOCK, re.ASCII
)
_UTC_TIMESTAMP = re.compile(r"2\d{3}-\d\d-\d\dT[0-2]\d:\d\d:\d\d(?:\.\d{1,6})?Z", re.ASCII)
_EXCEL_SERIAL = re.compile(r"[2-7]\d{4}(?:[.,]\d{1,20})?", re.ASCII)  # The years 1954 to 2119 fit.
EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 - Excel's times have no zone.
_ZONES = {"z": UTC, "utc": UTC, "gmt": UTC, "kst": timezone(timedelta(hours=9))}
_IMPOSSIBLE = "is not a day and time that exists in the years 1 to 9999"

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@lru_cache(maxsize=1024)  # Every row of a table repeats its time.
def read_time(text: str, zone: tzinfo, order: DateOrder | None = None) -> datetime:
    """Read a time as an instant in UTC.

    A time with no offset is in ``zone``. A time that a clock change skips or repeats takes the
    offset from before the change. ``order`` is for dates such as 1.3.2026.

    Raises ValueError for a bad time. The message, such as "is not a time...", is written to follow
    the quoted text.

    >>> read_time("2026. 3. 1. 오후 9:05", timezone(timedelta(hours=9))).isoformat()
    '2026-03-01T12:05:00+00:00'
    """
    if _UTC_TIMESTAMP.fullmatch(text):
        with suppress(ValueError):  # 24:00 and leap seconds are read below.
            return datetime.fromisoformat(text)
    return _read_any_form(text, zone, order)


@lru_cache(maxsize=4096)  # A sheet repeats a date in every row of a table, and often for a day.
def _read_any_form(text: str, zone: tzinfo, order: DateOrder | None) -> datetime:
    plain = _plain(text)
    match = next(filter(None, (form.fullmatch(plain) for form in (*_FORMS, _ANY_ORDER))), None)
    if match is None:
        if re.fullmatch(r"[\d.]+", plain):
            raise ValueError("is a number of days or seconds; write it like 2026-03-01T12:00:00Z")
        raise ValueError("is not a time such as 2026-03-01T12:00:00Z or 2026-03-01")
    parts = match.groupdict()
    day = _ordered_day(text, order) if match.re is _ANY_ORDER else None
    try:
        midnight = datetime.combine(day or _day(parts), time(), _offset(parts) or zone)
        return (midnight + _since_midnight(parts)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(_IMPOSSIBLE) from None


@lru_cache(maxsize=1024)
def date_readings(text: str) -> Mapping[DateOrder, date]:
    """Return the date that text such as 1.3.2026 means in each valid order of day, month and year.

    The result is empty for text in any other form, such as 2026-03-01.

    >>> [str(day) for day in date_readings("13.3.2026 21:05").values()]
    ['2026-03-13']
    """
    match = None if text[:4].isdigit() else _ANY_ORDER.fullmatch(_plain(text))
    if match is None:
        return {}
    readings = {}
    for order in DateOrder:
        codes = order.replace("y", "Y") if len(match["last"]) == 4 else order
        with suppress(ValueError):
            readings[order] = _day(dict(zip(codes, match.groups(), strict=False)))
    return readings


def date_order_advice(text: str) -> str:
    """Return the advice for a date whose order of day, month and year is ambiguous."""
    ways = (f"{day} (--date-order {order})" for order, day in date_readings(text).items())
    return f"may be {' or '.join(ways)}; day and month are never guessed, so give that option"


def from_excel_serial(cell: str, epoch: datetime = EXCEL_EPOCH) -> str | None:
    """Return the time that Excel means by a count of days, or None if the cell is not such a count.

    >>> from_excel_serial("46082"), from_excel_serial("46082.878472")
    ('2026-03-01', '2026-03-01 21:05:00')
    """
    if not _EXCEL_SERIAL.fullmatch(cell):
        return None
    seconds = round(float(cell.replace(",", ".")) * 86_400)
    return str(epoch + timedelta(seconds=seconds)).removesuffix(" 00:00:00")


def to_microseconds(instant: datetime) -> int:
    """Return the microseconds since the start of 1970 in UTC, which is how times are stored."""
    return (instant - EPOCH) // _MICROSECOND


def from_microseconds(count: int) -> datetime:
    return EPOCH + count * _MICROSECOND


def _plain(text: str) -> str:
    lower = unicodedata.normalize("NFKC", text[:100]).lower()
    return " ".join(_WEEKDAY.sub(" ", lower).split())


def _ordered_day(text: str, order: DateOrder | None) -> date:
    readings = date_readings(text)
    if not readings:
        raise ValueError(_IMPOSSIBLE)
    if order and order not in readings:
        raise ValueError(f"is no day in the order {order}, which --date-order gives")
    if not order and len(set(readings.values())) > 1:
        raise ValueError(date_order_advice(text))
    return readings[order or next(iter(readings))]


def _day(parts: dict[str, str]) -> date:
    """Return the date for the parts of a match. The parts with one-letter names are strptime
    codes."""
    codes = {f"%{code}": text for code, text in parts.items() if text and len(code) == 1}
    form, text = " ".join(codes), " ".join(codes.values())
    day = datetime.strptime(text, form).date()  # noqa: DTZ007
    if "%d" not in codes and day.strftime(form) != text:  # Day 366 or week 53 ran into next year.
        raise ValueError
    return day


def _since_midnight(parts: dict[str, str]) -> timedelta:
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if half := parts["half"] or parts["meridiem"]:
        is_pm = half.startswith(("p", "오후"))
        if hour > (23 if is_pm else 12):
            raise ValueError
        hour = hour % 12 + 12 * is_pm
    microsecond = int((parts["fraction"] or "").ljust(6, "0")[:6])
    passed = timedelta(0, hour * 3600 + minute * 60 + second, microsecond)
    # ISO 8601 allows 24:00 for the end of a day, and :60 for a leap second.
    if minute > 59 or second > 59 + (minute == 59) or passed > timedelta(1):
        raise ValueError
    return passed


def _offset(parts: dict[str, str]) -> tzinfo | None:
    if not parts["sign"]:
        return _ZONES.get(parts["zone"])
    offset = timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0))
    return timezone(-offset if parts["sign"] == "-" else offset)
