"""The whole site as two DataFrames."""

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
from fairplay.store.voids import NOT_VOID, VOID_ROWS, changed_since

_ROWS_AT_ONCE = 6000  # Of `tables`.
_TEXT, _TIME = pa.large_string(), pa.timestamp("us", "UTC")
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
_ORIGIN_TYPES = _PLACE_TYPES | {"address_alias": _TEXT, "device_alias": _TEXT}


def read_site(db: Engine) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every table and every seat, from one snapshot.

    Tables are in order of (ended_at, table_id by code point). One that claims to end after it was
    stored counts as ending then, or it would outlast every decision.

    ``row`` is its id in the database. ``batch`` is null, and ``ante``
    and ``rounds`` are 0, for a results-only table. Only logged rounds have ``variants`` and a
    seat's ``net``; their ``ante`` is 0. Seats are in order of (table, seat), where ``table`` is a
    row number in the tables. ``address`` and ``device`` are keyed aliases: equal where they are
    shared, but different in every database.
    """
    with reading(db) as tx:
        return read_frames(tx)


def last_table_row(tx: Connection) -> int:
    """Rows are numbered as they are stored, so this tells which tables a snapshot holds."""
    return tx.scalar(select(func.max(schema.tables.c.id))) or 0


def newest_end(tx: Connection, last_row: int) -> int | None:
    """As `read_site` counts it. Neither query reads more than the end of an index."""
    tables = schema.tables.c
    ends = select(tables.ended_at).where(
        tables.id + 0 <= last_row, tables.ended_at <= tables.imported_at, NOT_VOID
    )
    newest = tx.scalar(ends.order_by(tables.ended_at.desc()).limit(1))
    later = select(func.max(tables.imported_at)).where(tables.id + 0 <= last_row, NOT_VOID)
    early = tx.scalar(later if newest is None else later.where(tables.ended_at > newest))
    return max((end for end in (newest, early) if end is not None), default=None)


def oldest_change(tx: Connection, scan: int, last_row: int) -> int | None:
    """Return the earliest end of a table that was stored, voided or reinstated after a scan."""
    tables = schema.tables.c
    query = select(func.min(tables.ended_at + 0), func.min(tables.imported_at))
    changes = tables.id > last_row, changed_since(scan)
    ends = (end for change in changes for end in tx.execute(query.where(change)).one())
    return min((end for end in ends if end is not None), default=None)


def count_before(tx: Connection, end: int) -> int:
    """How many tables ended earlier."""
    counted = select(func.count()).select_from(schema.tables)
    # Counting all the tables and then the few exceptions is quicker than testing each table.
    later, void = _from(end), schema.tables.c.id.in_(VOID_ROWS) & ~_from(end)
    exceptions = sum(tx.execute(counted.where(each)).scalar_one() for each in (later, void))
    return tx.execute(counted).scalar_one() - exceptions


def _from(end: int) -> ColumnElement[bool]:
    return (schema.tables.c.ended_at >= end) & (schema.tables.c.imported_at >= end)


def read_frames(
    tx: Connection, last_row: int | None = None, since: int | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`read_site` within a transaction; if asked, only as far as a `last_table_row`, and only the
    tables that ended at or after ``since``."""
    chosen = select(cast(_gather(tx)(schema.tables.c.id), Text))
    listed = _array(tx.scalar(chosen if since is None else chosen.where(_from(since))), pa.int64())
    ids = np.sort(listed.to_numpy())
    ids = ids[~np.isin(ids, tx.scalars(VOID_ROWS).all())]
    ids = ids if last_row is None else ids[ids <= last_row]
    found = _read(tx, schema.tables.c.id, _TABLE_TYPES, ids)
    # Arrow compares UTF-8 bytes, which is the order of code points. A database's collation is not.
    claimed, stored = found["ended_at"], found["imported_at"]
    found = found.append_column("end", pc.if_else(pc.less(claimed, stored), claimed, stored))
    found = found.sort_by([(name, "ascending") for name in ("end", "ended_at", "table_id")])
    tables = found.drop_columns("imported_at").to_pandas().astype({"batch": "Int64"})
    tables["started_at"] -= tables["ended_at"] - tables["end"]
    tables["ended_at"] = tables.pop("end")
    tables = tables.rename(columns={"id": "row"})
    rows = pd.Index(tables["row"])

    # The seats are joined to their origins here, which is quicker than in the database.
    found = _read(tx, schema.seats.c.table_row, _SEAT_TYPES, ids)
    sizes = np.bincount(rows.get_indexer(found["table_row"].to_numpy()), minlength=len(rows))
    first_seat, table = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(rows)), sizes)

    def by_seat(found: Any) -> Any:
        """A row for each seat, in order, and of nulls where none was found."""
        first: NDArray[np.int64] = first_seat[rows.get_indexer(found["table_row"].to_numpy())]
        order = np.full(len(table), -1)
        order[first + found["seat"].to_numpy()] = np.arange(len(found))
        return found.drop_columns("table_row").take(pa.array(order, mask=order < 0))

    found = by_seat(found)
    origins = by_seat(_read(tx, schema.origins.c.table_row, _ORIGIN_TYPES, ids))
    seats = {"table": table, **{name: found[name] for name in found.column_names}}
    seats |= {"address": origins["address_alias"], "device": origins["device_alias"]}
    net = seats.pop("net").to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return tables, pa.table(seats).to_pandas().assign(net=net)


def _read(tx: Connection, key: Column[int], types: dict[str, Any], ids: NDArray[np.int64]) -> Any:
    """Some columns of the key's table, where the key is one of the sorted ``ids``, in any order.

    Each part of a column comes as one JSON array, at a third of the cost of fetching rows.
    """
    query = select(*(cast(_gather(tx)(key.table.c[name]), Text) for name in types))
    parts = []
    for bounds in _spans(ids):
        texts = tx.execute(query.where(key.between(*bounds))).one()
        parts.append(pa.record_batch(list(map(_array, texts, types.values())), list(types)))
    found = pa.Table.from_batches(parts, pa.schema(types))
    wanted = np.isin(found[key.name].to_numpy(), ids)
    return found if wanted.all() else found.filter(wanted)


def _gather(tx: Connection) -> Any:
    return func.json_group_array if is_sqlite(tx) else func.json_agg


def _spans(ids: NDArray[np.int64]) -> Iterator[tuple[int, int]]:
    """Ranges, ends included, that cover the ids and no more than `_ROWS_AT_ONCE` rows each."""
    start = 0
    while start < len(ids):
        end = int(ids.searchsorted(ids[start] + _ROWS_AT_ONCE))
        yield int(ids[start]), int(ids[end - 1])
        start = end


def _array(text: str | None, kind: Any) -> Any:
    values = msgspec.json.decode(text or "[]")  # PostgreSQL gathers no rows into a null.
    # SQLite's truth values are numbers.
    return pa.array(list(map(bool, values)) if kind == pa.bool_() else values, kind)
