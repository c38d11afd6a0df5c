"""The whole site as two DataFrames."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sqlalchemy import Connection, Engine, Executable, func, select

from fairplay._store import schema
from fairplay._store.database import reading

_TIME = pa.timestamp("us", "UTC")
_TABLE_TYPES = {
    "id": pa.int64(),
    "table_id": pa.large_string(),
    "game": pa.large_string(),
    "rated": pa.bool_(),
    "started_at": _TIME,
    "ended_at": _TIME,
    "batch": pa.int64(),
    "digest": pa.large_string(),
    "ante": pa.int64(),
    "rounds": pa.int64(),
}
_SEAT_TYPES = {
    "table": pa.int64(),
    "seat": pa.int64(),
    "account": pa.large_string(),
    "name": pa.large_string(),
    "rank": pa.int64(),
    "address": pa.large_string(),
    "device": pa.large_string(),
}


def read_site(db: Engine) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every table and every seat, from one snapshot.

    Tables are in order of (ended_at, table_id by code point). ``batch`` is null, and ``ante``
    and ``rounds`` are 0, for a results-only table. Seats are in order of (table, seat), where
    ``table`` is a row number in the tables. ``address`` and ``device`` are keyed aliases: equal
    where they are shared, but different in every database.
    """
    with reading(db) as tx:
        return read_frames(tx)


def last_table_row(tx: Connection) -> int:
    """Rows are numbered as they are stored, so this tells which tables a snapshot holds."""
    return tx.scalar(select(func.max(schema.tables.c.id))) or 0


def read_frames(tx: Connection, last_row: int | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`read_site` within a transaction, and if asked only as far as a `last_table_row`."""
    seat, origin = schema.seats.c, schema.origins.c
    table_query = select(*(schema.tables.c[name] for name in _TABLE_TYPES))
    seat_query = select(
        *(seat.table_row, seat.seat, seat.account, seat.name, seat.rank),
        *(origin.address_alias, origin.device_alias),
    ).select_from(schema.seats.outerjoin(schema.origins, schema.SAME_SEAT))
    if last_row is not None:
        table_query = table_query.where(schema.tables.c.id <= last_row)
        seat_query = seat_query.where(seat.table_row <= last_row)
    found_tables = fetch_columns(tx, table_query, _TABLE_TYPES)
    found_seats = fetch_columns(tx, seat_query, _SEAT_TYPES)

    # Arrow compares UTF-8 bytes, which is the order of code points. A database's collation is not.
    found_tables = found_tables.sort_by([("ended_at", "ascending"), ("table_id", "ascending")])
    tables = found_tables.to_pandas().astype({"batch": "Int64"})
    numbers = pd.Index(tables.pop("id")).get_indexer(pd.Index(found_seats["table"].to_numpy()))
    found_seats = found_seats.set_column(0, "table", pa.array(numbers, pa.int64()))
    order = np.lexsort((found_seats["seat"].to_numpy(), numbers))
    return tables, found_seats.take(order).to_pandas()


def fetch_columns(tx: Connection, query: Executable, types: dict[str, Any]) -> Any:
    """Rows become Arrow columns a part at a time, so few Python objects exist at once."""
    columns = pa.schema(types)
    parts = [
        pa.record_batch(list(zip(*rows, strict=True)), schema=columns)
        for rows in tx.execute(query.execution_options(yield_per=20_000)).partitions()
    ]
    return pa.Table.from_batches(parts, columns)
