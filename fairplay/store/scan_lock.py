"""One scan at a time, under a lock that dies with its process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from fairplay.core.errors import FairplayError
from fairplay.store.database import is_sqlite

_ADVISORY_KEY = 0x46505343
_RENEW_SECONDS = 1
# The server's own limits are meant for transactions that do work. Not every version has them all.
_NO_TIMEOUTS = """SELECT set_config(name, '0', true) FROM pg_settings WHERE name IN (
    'idle_in_transaction_session_timeout', 'lock_timeout', 'statement_timeout',
    'transaction_timeout')"""


class ScanRunningError(FairplayError):
    def __init__(self) -> None:
        super().__init__("another scan is running on this database; try again when it has ended")


@contextmanager
def scan_lock(db: Engine, *, wait: bool = False) -> Iterator[None]:
    """Hold the lock. If another has it, ``wait`` for it or raise `ScanRunningError`."""
    with (_file_lock if is_sqlite(db) else _advisory_lock)(db, wait):
        yield


def grace_seconds(db: Engine) -> int:
    """How long the lock may be free while the scan that lost it lives, and will take it again."""
    return 0 if is_sqlite(db) else 5 * _RENEW_SECONDS


@contextmanager
def _file_lock(db: Engine, wait: bool) -> Iterator[None]:
    # Beside the database and not in the home, since several homes may name one database.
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
    """It is held by an open transaction, since a pooler lends a session to one client after
    another. That transaction writes nothing and keeps no snapshot, so it holds up no vacuum."""
    with db.connect() as holder:
        holder.exec_driver_sql(_NO_TIMEOUTS)
        if wait:
            holder.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_KEY})")
        elif not _try_lock(holder):
            raise ScanRunningError
        done = threading.Event()
        keeper = threading.Thread(target=_keep, args=(holder, done), daemon=True)
        keeper.start()
        try:
            yield
        finally:
            done.set()
            keeper.join()
            with suppress(SQLAlchemyError):  # A connection that was lost took the lock with it.
                holder.rollback()


def _keep(holder: Connection, done: threading.Event) -> None:
    """Take the lock again if its connection is lost. Asking for one that is held does nothing."""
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
