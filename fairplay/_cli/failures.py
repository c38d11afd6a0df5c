"""Failures that are not bugs, put into one line for the person at the keyboard."""

import errno

from fairplay._errors import FairplayError

_TRY_AGAIN = "What was stored stays stored; run the command again once that is mended."


def describe_failure(error: Exception) -> str | None:
    """The cause in plain words, or None for an error that only a traceback can explain."""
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

    from fairplay._store.database import explained

    if isinstance(error, DBAPIError | sqlite3.Error | psycopg.Error):
        return f"the database failed: {explained(error)}. {_TRY_AGAIN}"
    return None
