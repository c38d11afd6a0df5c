"""Times as people and programs write them. The order of day and month is never guessed."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_MONTH_BY_NAME = {
    spelling: number
    for number, name in enumerate(_MONTHS, 1)
    for spelling in (name, name[:3], name[:4])
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATES = (
    r"(?P<year>\d{4})(?:[-/.년] ?)(?P<month>\d\d?)(?:[-/.월] ?)(?P<day>\d\d?)[.일]?",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    r"(?P<year>\d{4})-?w(?P<week>\d\d)-?(?P<day>\d)",
    r"(?P<year>\d{4})-(?P<ordinal>\d{3})",
    _WEEKDAY + r"(?P<day>\d\d?)[- ](?P<month>[a-z]{3,9})\.?[- ](?P<year>\d{4})",
    _WEEKDAY + r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
)
_CLOCK = (
    r"(?:(?:t|,? )(?:(?P<half>오전|오후) ?)?(?P<hour>\d\d|\d(?=:))"
    r"(?::?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?"
    r"(?: ?(?P<meridiem>am|pm))?"
    r"(?: ?(?:(?P<utc>z|utc|gmt)|(?P<sign>[+-])(?P<hours>\d\d)(?::?(?P<minutes>[0-5]\d))?))?)?"
)
_FORMS = [re.compile(day + _CLOCK, re.ASCII) for day in _DATES]
_YEAR_LAST = re.compile(r"\d\d?[-/.] ?\d\d?[-/.] ?\d\d")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@lru_cache(maxsize=1024)  # Every row of a table repeats its time.
def read_time(text: str, zone: tzinfo) -> datetime:
    """Read a time as an instant in UTC. Raises ValueError with what is wrong with it.

    A time with no offset is in ``zone``. One that a clock change skips or repeats takes the
    offset in force before the change.

    >>> read_time("2026. 3. 1. 오후 9:05", timezone(timedelta(hours=9))).isoformat()
    '2026-03-01T12:05:00+00:00'
    """
    plain = " ".join(unicodedata.normalize("NFKC", text[:100]).lower().split())
    match = next(filter(None, (form.fullmatch(plain) for form in _FORMS)), None)
    if match is None:
        if _YEAR_LAST.match(plain):
            raise ValueError(
                "does not start with a four-digit year, and day and month are never guessed;"
                " write it like 2026-03-01"
            )
        if re.fullmatch(r"[\d.]+", plain):
            raise ValueError("is a number of days or seconds; write it like 2026-03-01T12:00:00Z")
        raise ValueError("is not a time such as 2026-03-01T12:00:00Z or 2026-03-01")
    parts = match.groupdict()
    try:
        midnight = datetime.combine(_day(parts), time(), _offset(parts) or zone)
        return (midnight + _since_midnight(parts)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError("is not a day and time that exists in the years 1 to 9999") from None


def to_microseconds(instant: datetime) -> int:
    """Microseconds since 1970 began in UTC, which is how times are stored."""
    return (instant - _EPOCH) // _MICROSECOND


def from_microseconds(count: int) -> datetime:
    return _EPOCH + count * _MICROSECOND


def _day(parts: dict[str, str]) -> date:
    year = int(parts["year"])
    if "week" in parts:
        return date.fromisocalendar(year, int(parts["week"]), int(parts["day"]))
    if "ordinal" in parts:
        day = date(year, 1, 1) + timedelta(int(parts["ordinal"]) - 1)
        if day.year != year:
            raise ValueError
        return day
    return date(year, _MONTH_BY_NAME.get(parts["month"]) or int(parts["month"]), int(parts["day"]))


def _since_midnight(parts: dict[str, str]) -> timedelta:
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if half := parts["half"] or parts["meridiem"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + 12 * (half in ("pm", "오후"))
    microsecond = int((parts["fraction"] or "").ljust(6, "0")[:6])
    passed = timedelta(0, hour * 3600 + minute * 60 + second, microsecond)
    # ISO 8601 allows 24:00 for the end of a day, and :60 for a leap second.
    if minute > 59 or second > 59 + (minute == 59) or passed > timedelta(1):
        raise ValueError
    return passed


def _offset(parts: dict[str, str]) -> tzinfo | None:
    if not parts["sign"]:
        return UTC if parts["utc"] else None
    offset = timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0))
    return timezone(-offset if parts["sign"] == "-" else offset)
