from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from sqlalchemy import func, insert, select
from sqlalchemy.exc import StatementError

from fairplay.store.case_schema import metadata
from fairplay.store.database import reading, writing
from fairplay.store.schema import influxes
from fairplay.store.time_type import Time, microseconds

AT = influxes.c.at


def test_a_time_is_stored_as_microseconds_and_returns_in_utc(workspace):
    in_seoul = datetime(1970, 1, 1, 9, 0, 1, 5, timezone(timedelta(hours=9)))
    with writing(workspace.db) as tx:
        tx.execute(insert(influxes).values(channel="http", at=in_seoul, stored=0))
        assert tx.scalar(select(microseconds(AT))) == 1_000_005
        for time in AT, func.min(AT), func.max(AT), func.coalesce(AT, AT):
            found = tx.scalar(select(time))
            assert (found, found.tzinfo) == (in_seoul, UTC)


@pytest.mark.parametrize("wrong", [0, 1.5, "2026-03-01", date(2026, 3, 1), datetime.min])  # noqa: DTZ901
def test_only_a_datetime_with_a_zone_is_accepted(sqlite_workspace, wrong):
    comparisons = wrong < AT, AT.in_([wrong]), func.coalesce(AT, AT).between(wrong, wrong)
    queries = [insert(influxes).values(channel="http", at=wrong, stored=0)]
    for query in queries + [select(AT).where(each) for each in comparisons]:
        with reading(sqlite_workspace.db) as tx, pytest.raises(StatementError, match="time zone"):
            tx.execute(query)


def test_arithmetic_on_a_time_column_is_refused():
    with pytest.raises(TypeError, match="no arithmetic"):
        AT - func.min(AT)


def test_every_column_that_is_named_like_a_time_has_the_type():
    for table in metadata.tables.values():
        for column in table.c:
            is_time = column.name.split("_")[-1] in ("at", "until", "since", "before")
            assert isinstance(column.type, Time) == is_time, column
