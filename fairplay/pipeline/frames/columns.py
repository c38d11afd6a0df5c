"""This module builds frames whose columns and types are the same with or without rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
from sqlalchemy import Connection, Select

from fairplay.store.time_type import unconverted

Types = Mapping[str, Any]

TEXT, WHOLE, NUMBER, YES_NO = pa.large_string(), pa.int64(), pa.float64(), pa.bool_()
TIME = pa.timestamp("us", "UTC")
NESTED = None  # A column of this type holds Python lists and dicts.


def frame_of(rows: Iterable[Mapping[str, Any]], types: Types) -> pd.DataFrame:
    rows = list(rows)

    def column(name: str, kind: Any) -> Any:
        values = [row[name] for row in rows]
        if kind is NESTED:
            return pd.Series(values, dtype=object)
        return pa.array(values, kind).to_pandas()

    return pd.DataFrame({name: column(name, kind) for name, kind in types.items()})


def read_frame(tx: Connection, query: Select[Any], types: Types, *order: str) -> pd.DataFrame:
    """Run a query, and sort its rows by the ``order`` columns.

    The rows are sorted here and not in SQL, because SQLite and PostgreSQL order text differently.
    """
    columns = pa.schema(types)
    # Arrow takes the stored microseconds as they are, which is quicker than making datetimes.
    stored = map(unconverted, query.selected_columns)
    query = query.with_only_columns(*stored, maintain_column_froms=True)
    # The rows are converted in parts, so that few Python objects exist at once.
    parts = [
        pa.record_batch(list(zip(*rows, strict=True)), schema=columns)
        for rows in tx.execute(query.execution_options(yield_per=20_000)).partitions()
    ]
    found = pa.Table.from_batches(parts, columns)
    frame: pd.DataFrame = found.sort_by([(name, "ascending") for name in order]).to_pandas()
    return frame
