"""This module allows one scan at a time, with a lock that is released when its process dies."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from fairplay.core.errors import FairplayError
from fairplay.store.database import is_sqlite

_ADVISORY_KEY = 0x46505343  # Any number will do, if every process uses the same one.
_RENEW_SECONDS = 1  # How often a scan checks that it still holds the lock.
# The server's timeouts are meant for transactions that do work, so the lock's transaction turns
# them off. The query skips a timeout that the server's version lacks.
_NO_TIMEOUTS = """SELECT set_config(name, '0', true) FROM pg_settings WHERE name IN (
    'idle_in_transaction_session_timeout', 'lock_timeout', 'statement_timeout',
    'transaction_timeout')"""


class ScanRunningError(FairplayError):
    def __init__(self) -> None:
        super().__init__("another scan is running on this database; try again when it has ended")


@contextmanager
def scan_lock(db: Engine, *, wait: bool = False) -> Iterator[None]:
    """Hold the scan lock during the block.

    If another scan has it, wait when ``wait`` is true, and otherwise raise `ScanRunningError`.
    """
    with (_file_lock if is_sqlite(db) else _advisory_lock)(db, wait):
        yield


def grace_seconds(db: Engine) -> int:
    """Return how many seconds a running scan may need to retake the lock after losing it."""
    return 0 if is_sqlite(db) else 5 * _RENEW_SECONDS


@contextmanager
def _file_lock(db: Engine, wait: bool) -> Iterator[None]:
    # The lock file is beside the database, because several homes may use one database.
    lock = FileLock(f"{Path(db.url.database or '').resolve()}.scan-lock", mode=0o600)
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
    """Hold PostgreSQL's advisory lock in an open transaction.

    A session lock would not do, because a connection pooler lends one session to many clients. The
    transaction writes nothing and keeps no snapshot, so it does not delay vacuuming.
    """
    with db.connect() as holder:
        holder.exec_driver_sql(_NO_TIMEOUTS)
        if wait:
            holder.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_KEY})")
        elif not _try_lock(holder):
            raise ScanRunningError
        done = threading.Event()
        keeper = threading.Thread(target=_keep_locked, args=(holder, done), daemon=True)
        keeper.start()
        try:
            yield
        finally:
            done.set()
            keeper.join()
            with suppress(SQLAlchemyError):  # A lost connection has already released the lock.
                holder.rollback()


def _keep_locked(holder: Connection, done: threading.Event) -> None:
    """Take the lock again whenever its connection is lost. Taking a held lock does nothing."""
    while not done.wait(_RENEW_SECONDS):
        try:
            if not holder.in_transaction():
                holder.exec_driver_sql(_NO_TIMEOUTS)
            _try_lock(holder)
        except SQLAlchemyError:
            with suppress(SQLAlchemyError):
                holder.rollback()  # The next statement then connects anew.


def _try_lock(holder: Connection) -> bool:
    taken = holder.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({_ADVISORY_KEY})")
    return bool(taken.scalar())
