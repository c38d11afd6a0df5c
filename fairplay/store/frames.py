"""This module reads a site's tables and seats into two DataFrames. Void tables are left out.

The functions here take and return times in microseconds, as the ledger's arrays hold them.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import Column, ColumnElement, Connection, Engine, Text, cast, func, select

from fairplay.store import schema
from fairplay.store.database import is_sqlite, reading
from fairplay.store.time_type import microseconds
from fairplay.store.voids import NOT_VOID, VOID_ROWS, changed_since

_ROWS_AT_ONCE = 6000  # This many tables are read with one query.
_TEXT, _TIME = pa.large_string(), pa.timestamp("us", "UTC")
_ENDED_AT = microseconds(schema.tables.c.ended_at)
_IMPORTED_AT = microseconds(schema.tables.c.imported_at)
_TABLE_TYPES = {
    "id": pa.int64(),
    "table_id": _TEXT,
    "game": _TEXT,
    "rated": pa.bool_(),
    "started_at": _TIME,
    "ended_at": _TIME,
    "imported_at": _TIME,
    "batch": pa.int64(),
    "digest": _TEXT,
    "ante": pa.int64(),
    "rounds": pa.int64(),
    "cash": pa.bool_(),
    "variants": _TEXT,
    "unjudged": pa.int64(),
}
_PLACE_TYPES = {"table_row": pa.int64(), "seat": pa.int64()}
_SEAT_TYPES = _PLACE_TYPES | {"account": _TEXT, "rank": pa.int64(), "net": pa.int64()}
_ORIGIN_TYPES = _PLACE_TYPES | dict.fromkeys(
    ("address_alias", "device_alias", "identity_alias"), _TEXT
)


def read_site(db: Engine) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a frame of tables and a frame of seats, from one snapshot.

    Tables are in order of ``ended_at`` and then of ``table_id`` by code point. An end time in the
    future is clamped to the import time, or the table would count after every later decision.
    ``row`` is the table's id in the database. A results-only table has no ``batch``, and its
    ``ante`` and ``rounds`` are 0. Only logged rounds have ``variants``, and their ``ante`` is 0.

    Seats are in order of ``table`` and ``seat``, where ``table`` is a position in the first frame.
    Only logged rounds have ``net``. ``address`` and ``device`` are keyed aliases, which are equal
    where they are shared but differ between databases.
    """
    with reading(db) as tx:
        return read_frames(tx)


def last_table_row(tx: Connection) -> int:
    """Return the row number of the last stored table.

    Rows are numbered in the order of storing, so this number tells which tables a snapshot holds.
    """
    return tx.scalar(select(func.max(schema.tables.c.id))) or 0


def newest_end(tx: Connection, last_row: int) -> int | None:
    """Return the latest end time among the tables up to ``last_row``, or None if there are none.

    An end time that is later than the table's import counts as the import time. Adding 0 to the id
    makes SQLite use the index of end times, and read only its last rows.
    """
    tables = schema.tables.c
    ends = select(_ENDED_AT).where(tables.id + 0 <= last_row, _ENDED_AT <= _IMPORTED_AT, NOT_VOID)
    newest = tx.scalar(ends.order_by(_ENDED_AT.desc()).limit(1))
    later = select(func.max(_IMPORTED_AT)).where(tables.id + 0 <= last_row, NOT_VOID)
    early = tx.scalar(later if newest is None else later.where(newest < _ENDED_AT))
    return max((end for end in (newest, early) if end is not None), default=None)


def oldest_change(tx: Connection, scan: int, last_row: int) -> int | None:
    """Return the earliest end of a table that was stored, voided or reinstated after a scan."""
    tables = schema.tables.c
    query = select(func.min(_ENDED_AT + 0), func.min(_IMPORTED_AT))
    changes = tables.id > last_row, changed_since(scan)
    ends = (end for change in changes for end in tx.execute(query.where(change)).one())
    return min((end for end in ends if end is not None), default=None)


def count_before(tx: Connection, end: int) -> int:
    """Return how many tables that are not void ended before this time."""
    counted = select(func.count()).select_from(schema.tables)
    # Counting all the tables and then the few exceptions is quicker than testing each table.
    later, void = _ends_from(end), schema.tables.c.id.in_(VOID_ROWS) & ~_ends_from(end)
    exceptions = sum(tx.execute(counted.where(each)).scalar_one() for each in (later, void))
    return tx.execute(counted).scalar_one() - exceptions


def _ends_from(end: int) -> ColumnElement[bool]:
    """Return the condition that a table both ended and was imported at or after this time."""
    return (end <= _ENDED_AT) & (end <= _IMPORTED_AT)


def read_frames(
    tx: Connection, last_row: int | None = None, since: int | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the frames of `read_site` within a transaction that is already open.

    ``last_row`` leaves out the tables stored later, and ``since`` those that ended earlier.
    """
    chosen = select(cast(_json_aggregate(tx)(schema.tables.c.id), Text))
    listed = _array(
        tx.scalar(chosen if since is None else chosen.where(_ends_from(since))), pa.int64()
    )
    ids = np.sort(listed.to_numpy())
    ids = ids[~np.isin(ids, tx.scalars(VOID_ROWS).all())]
    ids = ids if last_row is None else ids[ids <= last_row]
    found = _read_columns(tx, schema.tables.c.id, _TABLE_TYPES, ids)
    # Arrow sorts by UTF-8 bytes, which is the order of code points. A database's collation may not.
    claimed, stored = found["ended_at"], found["imported_at"]
    found = found.append_column("end", pc.if_else(pc.less(claimed, stored), claimed, stored))
    found = found.sort_by([(name, "ascending") for name in ("end", "ended_at", "table_id")])
    tables = found.drop_columns("imported_at").to_pandas().astype({"batch": "Int64"})
    tables["started_at"] -= tables["ended_at"] - tables["end"]
    tables["ended_at"] = tables.pop("end")
    tables = tables.rename(columns={"id": "row"})
    rows = pd.Index(tables["row"])

    # The seats are joined to their addresses and devices here, which is quicker than in the
    # database.
    found = _read_columns(tx, schema.seats.c.table_row, _SEAT_TYPES, ids)
    sizes = np.bincount(rows.get_indexer(found["table_row"].to_numpy()), minlength=len(rows))
    first_seat, table = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(rows)), sizes)

    def by_seat(found: Any) -> Any:
        """Return one row for each seat, in order, with nulls for a seat that has none."""
        first: NDArray[np.int64] = first_seat[rows.get_indexer(found["table_row"].to_numpy())]
        order = np.full(len(table), -1)
        order[first + found["seat"].to_numpy()] = np.arange(len(found))
        return found.drop_columns("table_row").take(pa.array(order, mask=order < 0))

    found = by_seat(found)
    origins = by_seat(_read_columns(tx, schema.origins.c.table_row, _ORIGIN_TYPES, ids))
    seats = {"table": table, **{name: found[name] for name in found.column_names}}
    seats |= {name: origins[f"{name}_alias"] for name in ("address", "device", "identity")}
    net = seats.pop("net").to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return tables, pa.table(seats).to_pandas().assign(net=net)


def _read_columns(
    tx: Connection, key: Column[int], types: dict[str, Any], ids: NDArray[np.int64]
) -> Any:
    """Read some columns of the rows whose ``key`` is among the sorted ``ids``, in any order.

    Each part of a column is fetched as one JSON array, at a third of the cost of fetching rows.
    """
    query = select(*(cast(_json_aggregate(tx)(key.table.c[name]), Text) for name in types))
    parts = []
    for bounds in _spans(ids):
        texts = tx.execute(query.where(key.between(*bounds))).one()
        parts.append(pa.record_batch(list(map(_array, texts, types.values())), list(types)))
    found = pa.Table.from_batches(parts, pa.schema(types))
    wanted = np.isin(found[key.name].to_numpy(), ids)
    return found if wanted.all() else found.filter(wanted)


def _json_aggregate(tx: Connection) -> Any:
    """Return the database's aggregate function that collects values into a JSON array."""
    return func.json_group_array if is_sqlite(tx) else func.json_agg


def _spans(ids: NDArray[np.int64]) -> Iterator[tuple[int, int]]:
    """Yield inclusive ranges that cover the ids, each with at most `_ROWS_AT_ONCE` rows."""
    start = 0
    while start < len(ids):
        end = int(ids.searchsorted(ids[start] + _ROWS_AT_ONCE))
        yield int(ids[start]), int(ids[end - 1])
        start = end


def _array(text: str | None, kind: Any) -> Any:
    """Convert a JSON array to an Arrow array of the given type."""
    values = msgspec.json.decode(text or "[]")  # For no rows, PostgreSQL returns null.
    # SQLite returns true and false as numbers.
    return pa.array(list(map(bool, values)) if kind == pa.bool_() else values, kind)
