"""This module records which tables the site has cancelled.

A void is kept under the table's id, apart from the table. It therefore holds for a table that
arrives later, and for any record that replaces the table.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select

from fairplay.store.database import in_groups
from fairplay.store.schema import scans, tables, voids


def is_void(table_id: ColumnElement[str]) -> ColumnElement[bool]:
    """Return the condition that the id in this column is that of a void table."""
    return select(voids.c.id).where(voids.c.table_id == table_id, voids.c.void).exists()


# This condition selects the stored tables that count for ratings and evidence.
NOT_VOID = ~is_void(tables.c.table_id)
# This query gives the row numbers of the stored tables that are void.
VOID_ROWS = select(tables.c.id).where(
    tables.c.table_id.in_(select(voids.c.table_id).where(voids.c.void))
)
_STORED = select(tables.c.id).where(tables.c.table_id == voids.c.table_id).exists()
STANDING_VOIDS = select(voids, _STORED.label("stored")).where(voids.c.void)


@dataclass(frozen=True, slots=True)
class Void:
    """A table that is void. `stored` is false until a table with this id has arrived."""

    table_id: str
    at: datetime
    actor: str
    reason: str
    stored: bool


def void_of(row: Row[Any]) -> Void:
    """Convert a row of `STANDING_VOIDS`."""
    return Void(row.table_id, row.at, row.actor, row.reason, bool(row.stored))


def read_void(tx: Connection, table_id: str) -> Void | None:
    """Return who voided a table, when and why, or None if the table is not void."""
    row = tx.execute(STANDING_VOIDS.where(voids.c.table_id == table_id)).first()
    return void_of(row) if row else None


def void_among(tx: Connection, table_ids: Iterable[str]) -> set[str]:
    """Return those of the ids that are void."""
    return _ids_among(tx, voids.c.table_id, table_ids, voids.c.void)


def counting_among(tx: Connection, table_ids: Iterable[str]) -> set[str]:
    """Return those of the ids whose tables are stored and not void."""
    return _ids_among(tx, tables.c.table_id, table_ids, NOT_VOID)


def ever_voided_among(tx: Connection, table_ids: Iterable[str]) -> set[str]:
    """Return those of the ids that are void or have been reinstated."""
    return _ids_among(tx, voids.c.table_id, table_ids)


def last_void_change(tx: Connection) -> int:
    """Return a number that rises whenever a table is voided or reinstated."""
    return tx.scalar(select(func.max(voids.c.id))) or 0


def set_void(
    tx: Connection, table_ids: Collection[str], void: bool, actor: str, reason: str, at: datetime
) -> None:
    """Void or reinstate the tables. Each gets a new row, so that a listing shows it last."""
    last_id = last_void_change(tx)
    last_scan = tx.scalar(select(func.max(scans.c.id))) or 0
    change = {"void": void, "actor": actor, "reason": reason, "at": at, "scan": last_scan}
    for group in in_groups(table_ids):
        tx.execute(delete(voids).where(voids.c.table_id.in_(group)))
    rows = [
        {"id": id, "table_id": each, **change} for id, each in enumerate(table_ids, last_id + 1)
    ]
    tx.execute(insert(voids), rows)


def changed_since(scan: int) -> ColumnElement[bool]:
    """Return the condition that a stored table was voided or reinstated since a scan began."""
    return tables.c.table_id.in_(select(voids.c.table_id).where(voids.c.scan >= scan))


def read_void_changes(tx: Connection, scan: int, last_row: int) -> dict[str, bool]:
    """Return whether each table is void now, for those voided or reinstated since a scan began.

    ``last_row`` is the last stored table that the scan read. A reinstated table is left out unless
    the scan would have rated it. A void table is always included, because it may have replaced a
    table that the scan did rate.
    """
    ratable = tables.c.rated & (tables.c.id + 0 <= last_row)
    query = select(tables.c.table_id, ~NOT_VOID).where(changed_since(scan), ratable | ~NOT_VOID)
    return {table_id: bool(void) for table_id, void in tx.execute(query)}


def _ids_among(
    tx: Connection, column: ColumnElement[str], ids: Iterable[str], *where: ColumnElement[bool]
) -> set[str]:
    query = select(column).where(*where)
    return {each for group in in_groups(ids) for each in tx.scalars(query.where(column.in_(group)))}
