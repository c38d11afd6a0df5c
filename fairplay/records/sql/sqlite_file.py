"""This module reads a site's SQLite file without leaving any file beside it.

Even a read-only connection creates the -wal and -shm files of a database in WAL mode. Those files
would belong to Fairplay's user, and the site could then no longer write.
"""

import math
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import URL, Connection, NullPool, create_engine

from fairplay.core.settings import SqlSettings
from fairplay.records.record import SourceError
from fairplay.records.sql.time_limits import locked_error, time_limited

_LOCK_POLL_SECONDS = 0.1
# SQLite's readers lock this range of bytes, given as a length and a start.
_SHARED_LOCK = 510, 0x40000002


@contextmanager
def read_only_file(url: URL, limits: SqlSettings) -> Iterator[Connection]:
    """Open the file for reading. Trust what was read only if the block ends without an error."""
    path = Path(url.database or "").expanduser().resolve()
    try:
        file = path.open("rb")
    except FileNotFoundError:
        raise SourceError("cannot be read: there is no such file") from None
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror}") from None
    with file:
        in_wal_mode = file.read(20)[18:] == b"\2\2"
        if in_wal_mode:
            _keep_wal(file, limits)
        before = _version(file)
        idle = in_wal_mode and _is_idle(path)
        wait = limits.lock_timeout_seconds
        engine = create_engine(url, creator=lambda: _open(path, idle, wait), poolclass=NullPool)
        with engine.connect() as site, time_limited(limits, _interrupter(site)):
            site.exec_driver_sql("BEGIN")
            # Reading the schema now keeps a damaged file from being blamed on the query.
            site.exec_driver_sql("PRAGMA schema_version")
            try:
                yield site
            finally:
                if idle and _version(file) != before:
                    raise SourceError("the site rewrote the file while it was read; import again")


def _interrupter(site: Connection) -> Callable[[], None]:
    """Return a function with which another thread can stop the running statement."""
    driver = site.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver.interrupt


def _keep_wal(file: BinaryIO, limits: SqlSettings) -> None:
    """Take a reader's lock. The site can still write, but will not delete its WAL on closing."""
    import fcntl

    for _ in range(math.ceil(limits.lock_timeout_seconds / _LOCK_POLL_SECONDS)):
        with suppress(BlockingIOError):
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, *_SHARED_LOCK)
            return
        time.sleep(_LOCK_POLL_SECONDS)
    raise locked_error(limits)


def _is_idle(path: Path) -> bool:
    """Return whether the main file holds the whole database, with no site writing to its WAL."""
    wal, shm = Path(f"{path}-wal"), Path(f"{path}-shm")
    if not wal.exists():
        return True
    pending = wal.stat().st_size > 0
    if shm.exists():
        return False
    if pending and os.geteuid() not in (0, path.stat().st_uid):
        raise SourceError(f"{wal.name} has no {shm.name}; open the database once as its owner")
    return not pending


def _version(file: BinaryIO) -> tuple[int, int]:
    """Return the file's size and the time of its last change."""
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns


def _open(path: Path, immutable: bool, wait: float) -> sqlite3.Connection:
    uri = f"{path.as_uri()}?mode=ro&immutable={immutable:d}"
    site = sqlite3.connect(uri, uri=True, timeout=wait, isolation_level=None)
    site.text_factory = lambda raw: raw.decode(errors="surrogateescape")
    site.execute("PRAGMA query_only = ON")
    return site
