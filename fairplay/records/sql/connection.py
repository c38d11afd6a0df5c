"""This module opens a site's own database in such a way that nothing can change it."""

import math
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import URL, Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.util import asbool

from fairplay.core.settings import SqlSettings
from fairplay.records.record import SourceError
from fairplay.records.sql.sqlite_file import read_only_file
from fairplay.records.sql.time_limits import time_limited
from fairplay.records.urls import cause_of

# This value of MySQL's sql_select_limit means that a SELECT gives all its rows.
_NO_ROW_LIMIT = 2**64 - 1


def read_only(url: URL, zone: ZoneInfo, limits: SqlSettings) -> AbstractContextManager[Connection]:
    """Open one snapshot, on a connection where the database itself refuses every write.

    The session runs in ``zone``, because a time without an offset will be read in that zone.
    """
    backend = url.get_backend_name()
    if backend == "sqlite":
        return read_only_file(url, limits)
    return (_postgresql if backend == "postgresql" else _mysql)(url, zone, limits)


@contextmanager
def _postgresql(url: URL, zone: ZoneInfo, limits: SqlSettings) -> Iterator[Connection]:
    from psycopg.types.string import TextLoader

    wait = {"connect_timeout": str(math.ceil(limits.lock_timeout_seconds))}
    engine = create_engine(
        url.set(query={**wait, **url.query}), poolclass=NullPool, client_encoding="utf8"
    )
    with engine.connect() as site:
        driver: Any = site.connection.driver_connection
        # The server cannot enforce its own timeout if it is frozen or out of reach.
        channel = socket.socket(fileno=os.dup(driver.fileno()))

        def hang_up() -> None:
            with suppress(OSError):
                channel.shutdown(socket.SHUT_RDWR)

        with channel, time_limited(limits, hang_up):
            site.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            session = {
                "lock_timeout": math.ceil(limits.lock_timeout_seconds * 1000),
                "statement_timeout": math.ceil(limits.timeout_seconds * 1000),
                "TimeZone": zone.key,
                "DateStyle": "ISO",
                # A cursor is otherwise planned for its first rows, but all the rows are read.
                "cursor_tuple_fraction": 1,
            }
            for name, value in session.items():
                site.exec_driver_sql("SELECT set_config(%s, %s, true)", (name, str(value)))
            # Read as text, a time such as 'infinity' spoils one table and not the whole query.
            for kind in ("date", "timestamp", "timestamptz"):
                driver.adapters.register_loader(kind, TextLoader)
            # A server-side cursor takes just one statement, so a query cannot end the transaction.
            yield site.execution_options(stream_results=True, no_parameters=True)


@contextmanager
def _mysql(url: URL, zone: ZoneInfo, limits: SqlSettings) -> Iterator[Connection]:
    try:
        from pymysql.constants import FIELD_TYPE
    except ImportError:
        raise SourceError("MySQL and MariaDB need Fairplay's `mysql` extra") from None

    lock_seconds = math.ceil(limits.lock_timeout_seconds)
    try:
        site = create_engine(
            _with_tls_options(url),
            poolclass=NullPool,
            isolation_level="REPEATABLE READ",
            # PyMySQL's connect_timeout does not cover the wait for the server's greeting.
            connect_args={"password": _password_of(url), "read_timeout": lock_seconds},
        ).connect()
    except (TypeError, ValueError, OSError) as error:
        raise SourceError(f"the URL has a wrong option: {cause_of(error)}") from None
    with site, time_limited(limits):
        driver: Any = site.connection.driver_connection
        # PyMySQL has no public way to change this. The extra second lets the server answer first.
        driver._read_timeout = limits.timeout_seconds + 1
        session: dict[str, float] = {
            "sql_select_limit": _NO_ROW_LIMIT,
            "lock_wait_timeout": lock_seconds,
            "innodb_lock_wait_timeout": lock_seconds,
        }
        if "MariaDB" in driver.get_server_info():
            session["max_statement_time"] = limits.timeout_seconds
        else:
            session["max_execution_time"] = math.ceil(limits.timeout_seconds * 1000)
        site.exec_driver_sql("SET " + ", ".join(f"{name} = {n}" for name, n in session.items()))
        try:
            site.exec_driver_sql("SET time_zone = %s", (_offset_or_name(zone),))
        except DBAPIError as error:
            remedy = "load the server's zones with mariadb-tzinfo-to-sql or mysql_tzinfo_to_sql"
            raise SourceError(f"site.time_zone: {cause_of(error)}; {remedy}") from None
        site.exec_driver_sql("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
        driver.decoders[FIELD_TYPE.BIT] = int.from_bytes
        yield site.execution_options(stream_results=True, no_parameters=True)


def _with_tls_options(url: URL) -> URL:
    """Rewrite PyMySQL's own TLS options as those that SQLAlchemy understands.

    SQLAlchemy moves ``ssl_ca`` into a dictionary, which PyMySQL throws away as soon as it also
    gets an ``ssl_verify_`` option. PyMySQL would also take the text "false" to mean true.
    """
    options = dict(url.query)
    disabled, verify_cert, verify_host = (
        asbool(options.pop(name)) if name in options else None
        for name in ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")
    )
    if verify_cert or verify_host:
        if disabled:
            raise ValueError("ssl_disabled contradicts ssl_verify_cert and ssl_verify_identity")
        # PyMySQL checks nothing unless it is told where the trusted authorities are.
        if not options.keys() & {"ssl_ca", "ssl_capath"}:
            system = ssl.get_default_verify_paths()
            options["ssl_capath"] = system.capath or system.openssl_capath
            options |= {"ssl_ca": system.cafile} if system.cafile else {}
    elif verify_cert is False:
        options = {name: options[name] for name in options.keys() - {"ssl_ca", "ssl_capath"}}
        verify_host = False
    if verify_host is not None:
        options["ssl_check_hostname"] = str(verify_host)
    return url.set(query=options | ({"ssl_disabled": "true"} if disabled else {}))


def _password_of(url: URL) -> bytes:
    """Return the password in UTF-8, as MySQL's clients send it. PyMySQL would use Latin-1."""
    from pymysql.optionfile import Parser

    password = url.password or url.query.get("password", "")
    if not password and (file := url.query.get("read_default_file")):
        options, group = Parser(), str(url.query.get("read_default_group", "client"))
        options.read(Path(str(file)).expanduser(), encoding="utf-8")
        if options.has_option(group, "password"):
            password = options.get(group, "password")
    return str(password).encode(errors="surrogateescape")


def _offset_or_name(zone: ZoneInfo) -> str:
    """Return a zone's UTC offset if it has not changed since 2000, and otherwise its name.

    The offset is preferred because few MySQL servers know the names of zones.

    >>> [_offset_or_name(ZoneInfo(name)) for name in ("UTC", "Asia/Seoul", "Europe/Berlin")]
    ['+00:00', '+09:00', 'Europe/Berlin']
    """
    years = range(2000, datetime.now(UTC).year + 2)
    months = (datetime(year, month, 1, tzinfo=zone) for year in years for month in range(1, 13))
    offsets = {month.isoformat()[-6:] for month in months}
    return offsets.pop() if len(offsets) == 1 else zone.key
