"""This module makes and restores backups.

A backup is a SQLite database, and it can be restored into SQLite or PostgreSQL.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import (
    JSON,
    Connection,
    Engine,
    MetaData,
    Table,
    Text,
    cast,
    delete,
    func,
    select,
    text,
    update,
)

from fairplay.store import journal
from fairplay.store.case_schema import metadata
from fairplay.store.catching_up import Withdrawn, repeat_journal, withdraw_everything
from fairplay.store.database import (
    StoreError,
    create_sqlite_database,
    home_of,
    insert_rows,
    is_sqlite,
    open_database,
    read_revision,
    reading,
    writing,
)
from fairplay.store.journal import BackupRestored, JournalContents
from fairplay.store.private_files import make_private
from fairplay.store.schema import VERSION_TABLE, journals, scans, site, tables
from fairplay.store.time_type import unconverted

_SQLITE_HEADER = b"SQLite format 3\0"
_ROWS_PER_INSERT = 5000

# After a restore, ids start from a number that grows with the clock. No database issues ids as
# fast as that number grows, so it is above every id of the lost database, even if that database
# was itself restored. It has at most 15 digits until the year 2336, so JSON readers and
# spreadsheets hold it exactly.
_ID_EPOCH = datetime(2020, 1, 1, tzinfo=UTC)
_IDS_PER_SECOND = 100_000
_ID_GAP = 10**9  # With a clock that is behind, ids start this far above the highest known one.


@dataclass(frozen=True, slots=True)
class Restored:
    """This is the report of a restore.

    ``repeated`` lists the revocations and erasures that were repeated from the journals.
    ``precaution`` lists what was revoked and erased because a journal is missing. It is None if no
    journal is missing, or if the caller trusts the backup.
    """

    tables: int
    ids_above: int
    clock_is_behind: bool
    journals: JournalContents
    repeated: Withdrawn
    precaution: Withdrawn | None


def back_up(db: Engine, file: Path) -> int:
    """Write a snapshot of the database to a new file, and return how many game tables it holds.

    The file appears whole or not at all. It has the same schema as the database, which is only
    read.
    """
    if file.exists():
        raise StoreError(f"{file} exists already, and a backup overwrites nothing")
    if not file.parent.is_dir():
        raise StoreError(f"{file.parent} is not a folder")
    with tempfile.TemporaryDirectory(prefix=".fairplay-", dir=file.parent) as folder:
        draft = Path(folder, "fairplay.db")
        count = (_copy_sqlite if is_sqlite(db) else _copy_postgresql)(db, draft)
        make_private(draft)
        journal.record_backup(db, _digest_of(draft))
        draft.replace(file)
    return count


def restore_backup(
    db: Engine,
    file: Path,
    scratch: Path,
    *,
    trust_backup: bool = False,
    sanctioned_since: datetime | None = None,
) -> Restored:
    """Fill an empty database from a backup, in one transaction.

    The revocations and erasures in the journals are repeated. If a journal is missing and
    ``trust_backup`` is false, every token is revoked, every user is removed and every address is
    erased. All this is done to a copy in ``scratch``, so that erased values never reach the new
    database.
    """
    with file.open("rb") as original:
        if original.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER:
            raise StoreError(f"{file} is not a backup of Fairplay")
    with reading(db) as tx:
        _require_empty(tx)
    with _working_copy(file, scratch) as backup:
        now = datetime.now(UTC)
        with writing(backup) as tx:
            listed = journal.listed_journals(tx)
            tx.execute(delete(journals))  # The working copy must not write to those journals.
        contents = journal.read_journals(listed, home_of(db), _digest_of(file))
        repeated = repeat_journal(backup, contents.entries, now)
        precaution = None
        if not contents.is_complete and not trust_backup:
            precaution = withdraw_everything(backup, now, sanctioned_since)
        with reading(backup) as source, writing(db) as target:
            _require_empty(target)
            _copy_rows(source, target, (t for t in metadata.sorted_tables if t is not journals))
            # The process of a running scan is not here, and the queued scans are long past.
            unfinished = update(scans).where(scans.c.status.in_(("queued", "running")))
            failure = {"status": "failed", "cause": "stopped", "reason": "a backup cut it short"}
            target.execute(unfinished.values(failure))
            ids_above, clock_is_behind = _choose_id_floor(target, contents, now)
            _advance_ids(target, ids_above)
            journal.record(target, BackupRestored(ids_above))
            for path in contents.found:
                journal.link_journal(path, journal.register_journal(target))
            count = _count_tables(target)
    return Restored(count, ids_above, clock_is_behind, contents, repeated, precaution)


def _copy_sqlite(db: Engine, draft: Path) -> int:
    with db.connect() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
        connection.exec_driver_sql("ATTACH ? AS backup", (str(draft),))
        try:
            count: int = connection.scalar(text("SELECT count(*) FROM backup.tables"))
        finally:
            connection.exec_driver_sql("DETACH backup")
    return count


def _copy_postgresql(db: Engine, draft: Path) -> int:
    with reading(db) as source:
        copy = create_sqlite_database(draft, read_revision(source) or "head")
        try:
            with writing(copy) as target:
                # The tables are read from the copy, since an older schema differs from ours.
                its_schema = MetaData()
                its_schema.reflect(target, only=lambda name, _: name != VERSION_TABLE)
                _copy_rows(source, target, its_schema.sorted_tables)
                return _count_tables(target)
        finally:
            copy.dispose()


@contextmanager
def _working_copy(file: Path, scratch: Path) -> Iterator[Engine]:
    """Open a temporary copy of a backup, upgraded to the current schema."""
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=scratch) as folder:
        copy = shutil.copyfile(file, Path(folder, "fairplay.db"))
        try:
            db = open_database(Path(folder), create=False)
        except StoreError as error:
            raise StoreError(str(error).replace(f"sqlite:///{copy}", str(file))) from None
        try:
            yield db
        finally:
            db.dispose()


def _require_empty(tx: Connection) -> None:
    for table in metadata.sorted_tables:
        if table not in (site, journals) and tx.execute(select(table).limit(1)).first():
            raise StoreError(
                "this database is in use, and a restore overwrites nothing; point FAIRPLAY_HOME"
                " at a new folder, or FAIRPLAY_DATABASE_URL at an empty database"
            )


def _copy_rows(source: Connection, target: Connection, in_order: Iterable[Table]) -> None:
    # The backup's row replaces ours, because it holds the key with which addresses were hashed.
    target.execute(delete(site))
    for table in in_order:
        columns = (
            cast(c, Text) if isinstance(c.type, JSON) else unconverted(c) for c in table.columns
        )
        rows = source.execute(select(*columns).execution_options(yield_per=_ROWS_PER_INSERT))
        for part in rows.partitions():
            insert_rows(target, table, part)


def _has_public_ids(table: Table) -> bool:
    """Tell whether other programs may hold the table's ids, which must then never be reused."""
    return bool(table.dialect_options["sqlite"]["autoincrement"])


def _choose_id_floor(tx: Connection, contents: JournalContents, now: datetime) -> tuple[int, bool]:
    """Return the number that new ids must lie above, and whether the clock is plainly behind."""
    known = [entry.ids_above for entry in contents.entries if isinstance(entry, BackupRestored)]
    for table in filter(_has_public_ids, metadata.sorted_tables):
        known.append(tx.scalar(select(func.max(table.c.id))) or 0)
    by_clock = int((now - _ID_EPOCH).total_seconds() * _IDS_PER_SECOND)
    return (by_clock, False) if by_clock > max(known) else (max(known) + _ID_GAP, True)


def _advance_ids(tx: Connection, floor: int) -> None:
    """Make public ids continue above the floor, and the other ids above the restored rows."""
    for table in metadata.sorted_tables:
        key = table.autoincrement_column
        if key is not None and not is_sqlite(tx):
            sequence = func.pg_get_serial_sequence(table.name, key.name)
            last = floor if _has_public_ids(table) else func.max(key)
            tx.execute(select(func.setval(sequence, last)))
        elif _has_public_ids(table):
            tx.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
            tx.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, floor))


def _count_tables(tx: Connection) -> int:
    return tx.execute(select(func.count()).select_from(tables)).scalar_one()


def _digest_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
