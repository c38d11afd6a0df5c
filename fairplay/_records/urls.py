"""Database URLs, and ways to speak of a database without giving away its password."""

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from fairplay._errors import FairplayError

_EXAMPLES = "sqlite:///path/to/file.db or postgresql://user:password@host/name"


def read_url(text: str, what: str) -> URL:
    """Read a SQLite or PostgreSQL URL. ``what`` names it in errors, which never quote it."""
    try:
        url = make_url(text.strip())
    except (ArgumentError, ValueError):
        raise FairplayError(f"{what} is not a database URL such as {_EXAMPLES}") from None
    backend = url.drivername.partition("+")[0]
    if backend == "sqlite":
        if url.database in (None, "", ":memory:") or url.host or url.username:
            raise FairplayError(f"{what} names no file; write sqlite:///path/to/file.db")
        return URL.create("sqlite", database=url.database)
    if backend not in ("postgresql", "postgres"):
        raise FairplayError(f"{what} must name SQLite or PostgreSQL, as in {_EXAMPLES}")
    # The rest of such a password would be taken for the host, and shown in errors.
    if "@" in f"{url.host}{url.database}":
        raise FairplayError(f"{what} has an @ in its password; write that as %40")
    return url.set(drivername="postgresql+psycopg")


def shown_url(url: URL) -> str:
    """The URL without its password, and without its options, which may hold one."""
    plain = URL.create(url.get_backend_name(), url.username, None, url.host, url.port, url.database)
    return plain.render_as_string() if url.host else f"{url.get_backend_name()}:///{url.database}"


def cause_of(error: Exception) -> str:
    """The driver's own first line, without the statement and its values."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    return str(cause).strip().partition("\n")[0] or type(cause).__name__
