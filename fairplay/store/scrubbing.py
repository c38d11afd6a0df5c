"""This module rewrites the database's files, so that the bytes of erased values leave them."""

import time
from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection, Engine, func, select, text

from fairplay.store.database import StoreError, busy_timeout, is_sqlite, lock_wait_seconds
from fairplay.store.schema import origins, quarantine

_WAIT_FOR_READERS_SECONDS = 10
# The length of one attempt, during which writers wait, and of the pause after it.
_ATTEMPT_SECONDS = 0.25

# PostgreSQL copies an old row version into the new file while any snapshot, prepared transaction
# or replication slot could still need it. This query finds those from before a transaction id.
# A plain VACUUM, such as autovacuum runs, holds back nothing.
_OLDER_READERS = text("""
    SELECT count(*) FROM (
        SELECT backend_xmin FROM pg_stat_activity
        WHERE (datname = current_database() OR datname IS NULL)
            AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
        UNION ALL SELECT xmin FROM pg_replication_slots
    ) AS readers (oldest)
    WHERE age(oldest) > age(CAST(CAST(:boundary % 4294967296 AS text) AS xid))
""")
_MAY_REWRITE = text("""
    SELECT pg_has_role(relowner, 'USAGE') OR pg_has_role(datdba, 'USAGE')
    FROM pg_class, pg_database
    WHERE pg_class.oid = CAST(:name AS regclass) AND datname = current_database()
""")


class UnfinishedErasureError(StoreError):
    def __init__(
        self,
        cause: str = "while another program, such as a notebook, a backup or a scan, is reading"
        " it. Erase again when that has ended.",
    ) -> None:
        super().__init__(
            "the erasure is not finished: the values are gone from every table, but their bytes"
            f" stay in the database's files {cause}"
        )


def scrub(db: Engine) -> None:
    """Rewrite the files that held erased values, or raise `UnfinishedErasureError`."""
    with db.connect() as connection:
        (_scrub_sqlite if is_sqlite(db) else _scrub_postgresql)(connection)


def _scrub_sqlite(connection: Connection) -> None:
    """Rewrite the database and empty its write-ahead log.

    SQLite's `secure_delete` is not enough, because rows that moved between pages leave copies.
    """

    def empty_log() -> bool:
        # While a reader needs the log, SQLite answers "busy" and raises no error.
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy

    connection.exec_driver_sql("VACUUM")
    with busy_timeout(connection, _ATTEMPT_SECONDS):
        _keep_trying(connection, empty_log)


def _scrub_postgresql(connection: Connection) -> None:
    """Rewrite the two tables that hold personal data, with their indexes and long values."""
    connection.execution_options(isolation_level="AUTOCOMMIT")  # VACUUM allows no transaction.
    boundary = {"boundary": connection.scalar(select(func.txid_current()))}
    _keep_trying(connection, lambda: not connection.scalar(_OLDER_READERS, boundary))
    for table in (origins, quarantine):
        if not connection.scalar(_MAY_REWRITE, {"name": table.name}):
            raise UnfinishedErasureError(f"until the owner of {table.name} runs VACUUM FULL on it.")
        _keep_trying(connection, partial(_rewrite_table, connection, table.name))


def _rewrite_table(connection: Connection, name: str) -> bool:
    """Try to move a database table to a new file, and return whether that succeeded.

    A locked table is skipped, because waiting for its lock would block all other readers.
    """
    file_number = select(func.pg_relation_filenode(text(f"'{name}'")))
    before = connection.scalar(file_number)
    connection.exec_driver_sql(f"VACUUM (FULL, SKIP_LOCKED) {name}")
    return bool(connection.scalar(file_number) != before)


def _keep_trying(connection: Connection, attempt: Callable[[], bool]) -> None:
    deadline = time.monotonic() + min(
        _WAIT_FOR_READERS_SECONDS, lock_wait_seconds(connection.engine)
    )
    while not attempt():
        if time.monotonic() > deadline:
            raise UnfinishedErasureError
        time.sleep(_ATTEMPT_SECONDS)
