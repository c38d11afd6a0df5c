"""Backups. Each is a SQLite database, and restores into either kind."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import JSON, Connection, Engine, Text, cast, delete, func, select, update

from fairplay.store.case_schema import metadata
from fairplay.store.database import (
    StoreError,
    insert_rows,
    is_sqlite,
    open_database,
    reading,
    writing,
)
from fairplay.store.schema import scans, site, tables

_HEADER = b"SQLite format 3\0"
_ROWS_AT_ONCE = 5000


def back_up(db: Engine, file: Path) -> int:
    """Write one snapshot, which appears whole or not at all. Gives the number of tables played."""
    if file.exists():
        raise StoreError(f"{file} exists already, and a backup overwrites nothing")
    if not file.parent.is_dir():
        raise StoreError(f"{file.parent} is not a folder")
    with tempfile.TemporaryDirectory(prefix=".fairplay-", dir=file.parent) as folder:
        draft = Path(folder, "fairplay.db")
        if is_sqlite(db):
            with db.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
        with _opened(draft.parent) as copy:
            if not is_sqlite(db):
                with reading(db) as source, writing(copy) as target:
                    _copy(source, target)
            with copy.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = DELETE")  # All in one file.
                count = _count_tables(connection)
        draft.chmod(0o600)
        draft.replace(file)
    return count


def restore_backup(db: Engine, file: Path, scratch: Path) -> int:
    """Fill an empty database in one transaction. Gives the number of tables played."""
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=scratch) as folder:
        # Opening a backup of an earlier release upgrades it, so work on a copy.
        with file.open("rb") as original:
            if original.read(len(_HEADER)) != _HEADER:
                raise StoreError(f"{file} is not a backup of Fairplay")
        shutil.copyfile(file, Path(folder, "fairplay.db"))
        try:
            with _opened(Path(folder)) as backup, reading(backup) as source, writing(db) as target:
                _require_empty(target)
                _copy(source, target)
                # Its process is not here, and the scans that were asked for are long past.
                unfinished = update(scans).where(scans.c.status.in_(("queued", "running")))
                target.execute(unfinished.values(status="failed", reason="a backup cut it short"))
                return _count_tables(target)
        except StoreError as error:
            raise StoreError(
                str(error).replace(f"sqlite:///{folder}/fairplay.db", str(file))
            ) from None


@contextmanager
def _opened(folder: Path) -> Iterator[Engine]:
    db = open_database(folder)
    try:
        yield db
    finally:
        db.dispose()


def _require_empty(tx: Connection) -> None:
    for table in metadata.sorted_tables:
        if table is not site and tx.execute(select(table).limit(1)).first():
            raise StoreError(
                "this database is in use, and a restore overwrites nothing; point FAIRPLAY_HOME"
                " at a new folder, or FAIRPLAY_DATABASE_URL at an empty database"
            )


def _copy(source: Connection, target: Connection) -> None:
    target.execute(delete(site))  # Aliases match only under the key that made them.
    for table in metadata.sorted_tables:
        columns = (cast(c, Text) if isinstance(c.type, JSON) else c for c in table.columns)
        rows = source.execute(select(*columns).execution_options(yield_per=_ROWS_AT_ONCE))
        for part in rows.partitions():
            insert_rows(target, table, part)
        key = table.autoincrement_column
        if key is not None and not is_sqlite(target):
            sequence = func.pg_get_serial_sequence(table.name, key.name)
            target.execute(select(func.setval(sequence, func.max(key))))


def _count_tables(tx: Connection) -> int:
    return tx.execute(select(func.count()).select_from(tables)).scalar_one()
