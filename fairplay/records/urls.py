"""This module reads database URLs, and describes a database without revealing its password."""

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from fairplay.core.errors import FairplayError

_EXAMPLES = "sqlite:///path/to/file.db or postgresql://user:password@host/name"
_POSTGRESQL = dict.fromkeys(("postgresql", "postgres"), "postgresql+psycopg")
_MYSQL = dict.fromkeys(("mysql", "mariadb"), "mysql+pymysql")


def read_url(text: str, what: str) -> URL:
    """Read a SQLite or PostgreSQL URL. Errors call it ``what``, and never quote it."""
    return _read(text, what, _POSTGRESQL, "SQLite or PostgreSQL")


def read_source_url(text: str, what: str) -> URL:
    """Read the URL of a site's own database, which may also be MySQL or MariaDB."""
    return _read(text, what, _POSTGRESQL | _MYSQL, "SQLite, PostgreSQL, MySQL or MariaDB")


def _read(text: str, what: str, drivers: dict[str, str], kinds: str) -> URL:
    try:
        url = make_url(text.strip())
    except (ArgumentError, ValueError):
        raise FairplayError(f"{what} is not a database URL such as {_EXAMPLES}") from None
    backend = url.drivername.partition("+")[0]
    if backend == "sqlite":
        if url.database in (None, "", ":memory:") or url.host or url.username:
            raise FairplayError(f"{what} names no file; write sqlite:///path/to/file.db")
        return URL.create("sqlite", database=url.database)
    if backend not in drivers:
        raise FairplayError(f"{what} must name {kinds}, as in {_EXAMPLES}")
    # The part of a password after an @ would be taken for the host, and shown in errors.
    if "@" in f"{url.host}{url.database}":
        raise FairplayError(f"{what} has an @ in its password; write that as %40")
    return url.set(drivername=drivers[backend])


def shown_url(url: URL) -> str:
    """Return the URL without its password, and without its options, which may hold one."""
    plain = URL.create(url.get_backend_name(), url.username, None, url.host, url.port, url.database)
    return plain.render_as_string() if url.host else f"{url.get_backend_name()}:///{url.database}"


def cause_of(error: Exception) -> str:
    """Return the first line of the driver's message, without the statement and its values."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    return str(cause).strip().partition("\n")[0] or type(cause).__name__
