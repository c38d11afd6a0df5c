"""This module ends a command early: after a failure with a known cause, Ctrl-C or SIGTERM."""

import errno
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from fairplay.cli.output import note
from fairplay.core.errors import FairplayError

_TRY_AGAIN = "What was stored stays stored; run the command again once that is fixed."


def describe_failure(error: Exception) -> str | None:
    """Return the cause in plain words, or None for an error that only a traceback can explain."""
    if isinstance(error, FairplayError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"out of memory. {_TRY_AGAIN}"
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return f"{where}the disk is full. {_TRY_AGAIN}"
        return f"{where}{error.strerror or error}"

    import sqlite3

    import psycopg
    from sqlalchemy.exc import DBAPIError

    from fairplay.store.database import describe_database_error

    if isinstance(error, DBAPIError | sqlite3.Error | psycopg.Error):
        return f"the database failed: {describe_database_error(error)}. {_TRY_AGAIN}"
    return None


class _Terminated(KeyboardInterrupt):
    """Raised on SIGTERM, so that the clean-up for Ctrl-C runs for that signal too."""


@contextmanager
def stoppable(what_remains: str) -> Iterator[None]:
    """On Ctrl-C or SIGTERM, clean up, print ``what_remains`` and exit as a shell expects."""

    def terminate(number: int, frame: object) -> None:
        raise _Terminated

    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except KeyboardInterrupt as stop:
        note(f"Interrupted. {what_remains}")
        number = signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT
        raise typer.Exit(128 + number) from None
    finally:
        signal.signal(signal.SIGTERM, before)
