from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairplay.records.options import DateOrder
from fairplay.records.times import from_microseconds, read_time, to_microseconds

SEOUL = ZoneInfo("Asia/Seoul")


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-01T12:05:00Z", "2026-03-01t12:05z", "2026-03-01 12:05:00.000 UTC"),
        *("2026-03-01T21:05:00+09:00", "2026-03-01 07:05:00-05", "20260301T173500+0530"),
        *("2026-03-01T21:05", "2026/3/1 21:05", "2026.03.01 9:05 PM", "2026. 3. 1. 오후 9:05"),
        *("2026년 3월 1일 21:05", "1 Mar 2026 21:05", "March 1, 2026, 9:05 pm"),
        *("2026-W09-7T21:05", "2026-060T21:05", "Sun, 01 Mar 2026 12:05:00 GMT"),
        *("2026년 3월 1일 일요일 오후 9시 5분", "2026-03-01(일) 21:05", "26년 3월 1일 21시 05분"),
        *(
            "2026-03-01 PM 9:05",
            "2026/03/01 9:05:00 p.m.",
            "2026-03-01 9:05 오후",
            "1-Mar-26 21:05",
        ),
        *("2026-03-01 21:05 KST", "2026-03-01 13:05 UTC+1", "Sunday, March 1st, 2026 9:05PM"),
    ],
)
def test_spellings_of_one_instant(text):
    assert read_time(text, SEOUL) == datetime(2026, 3, 1, 12, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "zone", "instant"),
    [
        ("2026-03-01", "Asia/Seoul", "2026-02-28T15:00"),
        ("13.3.2026", "UTC", "2026-03-13T00:00"),
        ("3/13/2026 9 pm", "UTC", "2026-03-13T21:00"),
        ("3/3/2026 오전 12:05", "UTC", "2026-03-03T00:05"),
        ("2026. 3. 1. 오후 12:05", "UTC", "2026-03-01T12:05"),
        ("1872-11-30", "UTC", "1872-11-30T00:00"),
        ("2026-03-01T24:00:00Z", "UTC", "2026-03-02T00:00"),
        ("2016-12-31T23:59:60Z", "UTC", "2017-01-01T00:00"),
        ("2026-03-01 12:30 AM", "UTC", "2026-03-01T00:30"),
        ("2026-03-01T00:00:00.123456789Z", "UTC", "2026-03-01T00:00:00.123456"),
        ("2026-03-29T02:30", "Europe/Paris", "2026-03-29T01:30"),  # Skipped.
        ("2026-10-25T02:30", "Europe/Paris", "2026-10-25T00:30"),  # Repeated.
    ],
)
def test_edges_of_the_clock(text, zone, instant):
    assert read_time(text, ZoneInfo(zone)) == datetime.fromisoformat(instant + "Z")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((text, "never guessed") for text in ("01/03/2026", "1.3.2026", "26-03-01")),
        *((text, "number of days or seconds") for text in ("46082", "1772366400")),
        *(
            (text, "exists")
            for text in ("2026-02-30", "2026-03-01T25:00", "2026-366", "2025-W53-1")
        ),
        *((text, "exists") for text in ("0001-01-01", "9999-12-31T23:00-05:00")),
        *((text, "not a time") for text in ("2026-03", "2026-03-01+09:00", "2026-03-01 9:00 CST")),
    ],
)
def test_what_is_unclear_or_impossible_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_time(text, SEOUL)


@pytest.mark.parametrize(
    ("order", "day"), [("dmy", "2003-02-01"), ("mdy", "2003-01-02"), ("ymd", "2001-02-03")]
)
def test_a_given_order_settles_a_date(order, day):
    assert str(read_time("01/02/03", UTC, DateOrder(order)).date()) == day


def test_a_date_against_the_given_order_is_not_turned_round():
    with pytest.raises(ValueError, match="no day in the order dmy"):
        read_time("3/13/2026", UTC, DateOrder.DMY)


@given(st.datetimes(timezones=st.just(UTC)))
def test_any_instant_survives_reading_and_storing(instant):
    assert from_microseconds(to_microseconds(read_time(instant.isoformat(), SEOUL))) == instant
