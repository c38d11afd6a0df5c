"""Opening a site's own database, so that nothing can change it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import URL, Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from fairplay.records.record import SourceError
from fairplay.records.sql.sqlite_file import read_only_file
from fairplay.records.urls import cause_of


def read_only(url: URL, zone: ZoneInfo) -> AbstractContextManager[Connection]:
    """One snapshot, on a connection where the database itself refuses every write.

    A time that the server strips of its offset is in ``zone``, which is how it will be read.
    """
    backend = url.get_backend_name()
    if backend == "sqlite":
        return read_only_file(url)
    return _postgresql(url, zone) if backend == "postgresql" else _mysql(url, zone)


@contextmanager
def _postgresql(url: URL, zone: ZoneInfo) -> Iterator[Connection]:
    from psycopg.types.string import TextLoader

    engine = create_engine(url, poolclass=NullPool, client_encoding="utf8")
    with engine.connect() as site:
        site.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        site.exec_driver_sql("SELECT set_config('TimeZone', %s, true)", (zone.key,))
        # A cursor is otherwise planned for its first rows, and we read them all.
        site.exec_driver_sql("SET DateStyle = ISO; SET cursor_tuple_fraction = 1")
        # As text, a time such as 'infinity' spoils one table and not the whole query.
        driver: Any = site.connection.driver_connection
        for kind in ("date", "timestamp", "timestamptz"):
            driver.adapters.register_loader(kind, TextLoader)
        # A server-side cursor also takes just one statement, so a query cannot end the transaction.
        yield site.execution_options(stream_results=True, no_parameters=True)


@contextmanager
def _mysql(url: URL, zone: ZoneInfo) -> Iterator[Connection]:
    try:
        from pymysql.constants import FIELD_TYPE
    except ImportError:
        raise SourceError("MySQL and MariaDB need Fairplay's `mysql` extra") from None

    engine = create_engine(url, poolclass=NullPool, isolation_level="REPEATABLE READ")
    try:
        site = engine.connect()
    except (TypeError, OSError) as error:
        raise SourceError(f"the URL has a wrong option: {cause_of(error)}") from None
    with site:
        try:
            site.exec_driver_sql("SET time_zone = %s", (_offset_or_name(zone),))
        except DBAPIError as error:
            remedy = "load the server's zones with mariadb-tzinfo-to-sql or mysql_tzinfo_to_sql"
            raise SourceError(f"site.time_zone: {cause_of(error)}; {remedy}") from None
        site.exec_driver_sql("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
        driver: Any = site.connection.driver_connection
        driver.decoders[FIELD_TYPE.BIT] = int.from_bytes
        yield site.execution_options(stream_results=True, no_parameters=True)


def _offset_or_name(zone: ZoneInfo) -> str:
    """Few servers know zones by name, so one whose clocks stood since 2000 goes by its offset.

    >>> [_offset_or_name(ZoneInfo(name)) for name in ("UTC", "Asia/Seoul", "Europe/Berlin")]
    ['+00:00', '+09:00', 'Europe/Berlin']
    """
    years = range(2000, datetime.now(UTC).year + 2)
    months = (datetime(year, month, 1, tzinfo=zone) for year in years for month in range(1, 13))
    offsets = {month.isoformat()[-6:] for month in months}
    return offsets.pop() if len(offsets) == 1 else zone.key
