"""This module stops queries on a site's database that take too long, and says why they stopped."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError

from fairplay.core.settings import SqlSettings
from fairplay.records.record import SourceError

# These codes mean that a wait for a lock timed out, in SQLite, PostgreSQL and MySQL.
_LOCK_ERRORS = ("SQLITE_BUSY", "55P03", 1205)
# These codes mean that a statement was stopped, in SQLite, PostgreSQL, MySQL and MariaDB.
_TIME_ERRORS = ("SQLITE_INTERRUPT", "57014", 3024, 1969)
_MYSQL_CONNECTION_LOST = 2013


def locked_error(limits: SqlSettings) -> SourceError:
    return SourceError(
        f"the database was locked for {limits.lock_timeout_seconds:g} seconds"
        " (the setting sql.lock_timeout_seconds)"
    )


def is_timeout(error: DBAPIError) -> bool:
    """Return whether an error comes from waiting, and so is no fault of the query's text."""
    is_waiting_error = _code_of(error) in (*_LOCK_ERRORS, *_TIME_ERRORS, _MYSQL_CONNECTION_LOST)
    return is_waiting_error or error.connection_invalidated


@contextmanager
def time_limited(limits: SqlSettings, stop: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Call ``stop`` from another thread if the block runs too long, and explain timeouts."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        stop()

    timer = threading.Timer(limits.timeout_seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        yield
    except DBAPIError as error:
        if _code_of(error) in _LOCK_ERRORS:
            raise locked_error(limits) from None
        if expired.is_set():
            raise SourceError(
                f"the queries did not finish within {limits.timeout_seconds:g} seconds"
                " (the setting sql.timeout_seconds)"
            ) from None
        raise
    finally:
        timer.cancel()
        timer.join()


def _code_of(error: DBAPIError) -> object:
    """Return the database's own code for an error."""
    cause = error.orig
    if cause and cause.args and isinstance(cause.args[0], int):
        return cause.args[0]
    return getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)
