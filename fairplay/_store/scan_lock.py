"""One scan at a time, under a lock that dies with its process."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Engine, func, select
from sqlalchemy.exc import DBAPIError

from fairplay._errors import FairplayError
from fairplay._store.database import is_sqlite

_ADVISORY_KEY = 0x46505343


class ScanRunningError(FairplayError):
    def __init__(self) -> None:
        super().__init__("another scan is running on this database; try again when it has ended")


@contextmanager
def scan_lock(db: Engine, *, wait: bool = False) -> Iterator[None]:
    """Hold the lock. If another has it, ``wait`` for it or raise `ScanRunningError`."""
    with (_file_lock if is_sqlite(db) else _advisory_lock)(db, wait):
        yield


@contextmanager
def _file_lock(db: Engine, wait: bool) -> Iterator[None]:
    # Beside the database and not in the home, since several homes may name one database.
    lock = FileLock(f"{Path(db.url.database or '').resolve()}.scan-lock")
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        raise ScanRunningError from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _advisory_lock(db: Engine, wait: bool) -> Iterator[None]:
    with db.connect().execution_options(isolation_level="AUTOCOMMIT") as holder:
        if wait:
            holder.execute(select(func.pg_advisory_lock(_ADVISORY_KEY)))
        elif not holder.scalar(select(func.pg_try_advisory_lock(_ADVISORY_KEY))):
            raise ScanRunningError
        try:
            yield
        finally:
            with suppress(DBAPIError):  # A connection that was lost took the lock with it.
                holder.execute(select(func.pg_advisory_unlock(_ADVISORY_KEY)))
