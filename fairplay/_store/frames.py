"""The whole site as two DataFrames."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import Column, Connection, Engine, Text, cast, func, select

from fairplay._store import schema
from fairplay._store.database import is_sqlite, reading

_ROWS_AT_ONCE = 20_000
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

    ``batch`` is null, and ``ante``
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


def read_frames(tx: Connection, last_row: int | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`read_site` within a transaction, and if asked only as far as a `last_table_row`."""
    if last_row is None:
        last_row = last_table_row(tx)
    found = _read(tx, schema.tables.c.id, _TABLE_TYPES, last_row)
    # Arrow compares UTF-8 bytes, which is the order of code points. A database's collation is not.
    claimed, stored = found["ended_at"], found["imported_at"]
    found = found.append_column("end", pc.if_else(pc.less(claimed, stored), claimed, stored))
    found = found.sort_by([(name, "ascending") for name in ("end", "ended_at", "table_id")])
    tables = found.drop_columns("imported_at").to_pandas().astype({"batch": "Int64"})
    tables["started_at"] -= tables["ended_at"] - tables["end"]
    tables["ended_at"] = tables.pop("end")
    rows = pd.Index(tables.pop("id"))

    # The seats are joined to their origins here, which is quicker than in the database.
    found = _read(tx, schema.seats.c.table_row, _SEAT_TYPES, last_row)
    sizes = np.bincount(rows.get_indexer(found["table_row"].to_numpy()), minlength=len(rows))
    first_seat, table = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(rows)), sizes)

    def by_seat(found: Any) -> Any:
        """A row for each seat, in order, and of nulls where none was found."""
        first: NDArray[np.int64] = first_seat[rows.get_indexer(found["table_row"].to_numpy())]
        order = np.full(len(table), -1)
        order[first + found["seat"].to_numpy()] = np.arange(len(found))
        return found.drop_columns("table_row").take(pa.array(order, mask=order < 0))

    found = by_seat(found)
    origins = by_seat(_read(tx, schema.origins.c.table_row, _ORIGIN_TYPES, last_row))
    seats = {"table": table, **{name: found[name] for name in found.column_names}}
    seats |= {"address": origins["address_alias"], "device": origins["device_alias"]}
    net = seats.pop("net").to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return tables, pa.table(seats).to_pandas().assign(net=net)


def _read(tx: Connection, key: Column[int], types: dict[str, Any], last: int) -> Any:
    """Some columns of the key's table, where the key is at most ``last``, in any order.

    Each part of a column comes as one JSON array, at a third of the cost of fetching rows.
    """
    gather = func.json_group_array if is_sqlite(tx) else func.json_agg
    query = select(*(cast(gather(key.table.c[name]), Text) for name in types))
    parts = []
    for bounds in _spans(tx, key, last):
        texts = tx.execute(query.where(key.between(*bounds))).one()
        parts.append(pa.record_batch(list(map(_array, texts, types.values())), list(types)))
    return pa.Table.from_batches(parts, pa.schema(types))


def _spans(tx: Connection, key: Column[int], last: int) -> Iterator[tuple[int, int]]:
    """Ranges of the key, ends included, that hold about `_ROWS_AT_ONCE` rows each."""
    start = 0
    while start <= last:
        ahead = select(key).where(key >= start).order_by(key).offset(_ROWS_AT_ONCE).limit(1)
        end = min(tx.scalar(ahead) or last, last)
        yield start, end
        start = end + 1


def _array(text: str | None, kind: Any) -> Any:
    values = msgspec.json.decode(text or "[]")  # PostgreSQL gathers no rows into a null.
    # SQLite's truth values are numbers.
    return pa.array(list(map(bool, values)) if kind == pa.bool_() else values, kind)
