"""This module reads a Parquet file as JSON records, or as a sheet of results.

A file with a ``seats`` column has a row for each table. Each row becomes the text of a JSON
record, so it gets exactly the checks that JSON gets. Any other file is read as a sheet whose
titles are the names of the columns. In both cases a "line" is a row, and the first row is line 1.
"""

import json
import math
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from fairplay.records import limits
from fairplay.records.entries import JsonText
from fairplay.records.json_files import is_json_value, json_entry
from fairplay.records.options import ReadOptions
from fairplay.records.record import SourceError
from fairplay.records.sheets.layout import SheetRow
from fairplay.records.sql.cells import plain_cell_of

_ROWS_AT_ONCE = 64  # Few rows are unpacked at a time, because one row may be large.
# A warehouse may keep these fields as JSON text, which lets one file mix the forms of a record.
_NESTED_FIELDS = ("seats", "rules", "rounds")
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
# Hive-style partitioning moves a column out of the files, into folders such as "game=chess".
_PARTITION_FOLDER = re.compile(r"(\w+)=(.*)")
_PARTITION_VALUES: dict[str, bool | None] = {"__HIVE_DEFAULT_PARTITION__": None, "NULL": None}
_PARTITION_VALUES |= {"true": True, "True": True, "false": False, "False": False}
# From this size on, a floating-point type of so many bits cannot hold every whole number.
_FIRST_INEXACT = {16: 2**11, 32: 2**24, 64: 2**53}
_TOO_MUCH = "it unpacks to far more than records do; if it is sound, write it as JSON Lines"


class ParquetRows:
    """The rows of one open Parquet file. Its methods raise `SourceError`."""

    def __init__(self, file: pq.ParquetFile, size: int, partition: dict[str, Any]) -> None:
        self._file = file
        self._allowed_bytes = limits.PARQUET_FREE_BYTES + limits.PARQUET_RATIO * size
        self._check_declared_size(size)
        names = file.schema_arrow.names
        self._kept = [at for at, name in enumerate(names) if not _PANDAS_INDEX.fullmatch(name)]
        self._partition = {name: value for name, value in partition.items() if name not in names}
        self._names = [names[at] for at in self._kept] + list(self._partition)
        self._utc_columns = self._find_spark_times()

    @property
    def has_row_for_each_table(self) -> bool:
        """Whether there is a column that lists the seats. A number would only count them."""
        return any(
            field.name == "seats"
            and not (pa.types.is_integer(field.type) or pa.types.is_floating(field.type))
            for field in self._file.schema_arrow
        )

    @property
    def header(self) -> SheetRow:
        return SheetRow(0, self._names)

    def json_records(self, options: ReadOptions) -> Iterator[JsonText]:
        """Yield each row as a JSON record. A null is left out, as an absent field would be."""
        keys = [json.dumps(name) for name in self._names]
        for number, row in enumerate(self._rows(), 1):
            fields = (
                f"{key}:{_json_of(name, value)}"
                for key, name, value in zip(keys, self._names, row, strict=True)
                if value is not None
            )
            yield json_entry(number, "{" + ",".join(fields) + "}", options)

    def sheet_rows(self) -> Iterator[SheetRow]:
        types = self._file.schema_arrow.types
        bits = [types[at].bit_width if pa.types.is_floating(types[at]) else 64 for at in self._kept]
        bits += [64] * len(self._partition)
        for number, row in enumerate(self._rows(), 1):
            yield SheetRow(number, list(map(_cell_of, row, bits)))

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        done = unpacked_bytes = 0
        with _as_source_error(lambda: f"the Parquet file is damaged after row {done:,}"):
            for batch in self._file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
                # A long text that is stored once and used often passes the check of declared sizes.
                unpacked_bytes += batch.nbytes
                if unpacked_bytes > self._allowed_bytes:
                    raise SourceError(_TOO_MUCH)
                columns = [self._values_of(batch, at) for at in self._kept]
                columns += [[value] * len(batch) for value in self._partition.values()]
                yield from zip(*columns, strict=True)
                done += len(batch)

    def _values_of(self, batch: pa.RecordBatch, position: int) -> list[Any]:
        """Return a column's values, with each time as text that has an offset if it has a zone."""
        column, name = batch.column(position), batch.schema.field(position).name
        if pa.types.is_timestamp(column.type):
            zone = "UTC" if column.type.tz or name in self._utc_columns else None
            column = column.cast(pa.timestamp(column.type.unit, zone)).cast(pa.string())
        values: list[Any] = column.to_pylist()
        return values

    def _check_declared_size(self, size: int) -> None:
        metadata = self._file.metadata
        if metadata.num_columns > limits.MAX_COLUMNS:
            raise SourceError(f"a Parquet file may have at most {limits.MAX_COLUMNS:,} columns")
        groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
        chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
        declared = sum(max(chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
        allowed_rows = limits.PARQUET_FREE_ROWS + limits.PARQUET_ROWS_PER_BYTE * size
        if declared > self._allowed_bytes or metadata.num_rows > allowed_rows:
            raise SourceError(_TOO_MUCH)

    def _find_spark_times(self) -> list[str]:
        """Return the columns whose times have the old type INT96, and so name no zone.

        Spark writes such times in UTC. Other programs may write local time, so they are refused.
        """
        without_zone = {
            field.name
            for field in self._file.schema_arrow
            if pa.types.is_timestamp(field.type) and not field.type.tz
        }
        old = [
            column.path
            for column in self._file.schema
            if column.physical_type == "INT96" and column.path in without_zone
        ]
        by_spark = b"org.apache.spark.version" in (self._file.metadata.metadata or {})
        if old and not by_spark:
            raise SourceError(
                f"the column {old[0]!r:.50} has the old type INT96, which does not say whether its"
                " times are UTC or local; write it as a TIMESTAMP or as text"
            )
        return old


@contextmanager
def open_parquet(blocks: Iterator[bytes], folders: Sequence[Path]) -> Iterator[ParquetRows]:
    """Open the Parquet file whose bytes are ``blocks``. Raises `SourceError`.

    ``folders`` are the folders that hold the file, from the innermost to the outermost.
    """
    if any(os.path.isdir(folder / "_delta_log") for folder in folders):  # noqa: PTH112
        raise SourceError(
            "it is part of a Delta Lake table, whose files also hold deleted rows;"
            " export the table as plain Parquet"
        )
    partition = {
        match[1]: _PARTITION_VALUES.get(match[2], unquote(match[2]))
        for folder in reversed(folders)
        if (match := _PARTITION_FOLDER.fullmatch(folder.name))
    }
    # Parquet is read from its end, which a pipe and gzip do not allow, so the bytes are copied.
    with tempfile.TemporaryFile() as copy:
        copy.writelines(blocks)
        size = copy.tell()
        with _as_source_error(lambda: "the Parquet file is cut short, damaged or encrypted"):
            file = pq.ParquetFile(copy, page_checksum_verification=True, buffer_size=1 << 20)
            rows = ParquetRows(file, size, partition)
        yield rows


@contextmanager
def _as_source_error(what: Callable[[], str]) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise SourceError(f"{what()} ({str(error).strip():.150})") from None


def _json_of(name: str, value: object) -> str:
    if name in _NESTED_FIELDS:
        if isinstance(value, bytes):
            value = _json_scalar(value)
        if isinstance(value, str) and is_json_value(value):
            return value
        if isinstance(value, list) and not (value and isinstance(value[0], tuple)):
            value = [_without_nulls(item) for item in value]
        else:
            value = _without_nulls(value)
    return _ENCODER.encode(value)


def _without_nulls(value: object) -> object:
    """Return a struct or a map as a dictionary without its nulls, and anything else unchanged."""
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        value = dict(value)  # Arrow gives a map as a list of pairs.
    if isinstance(value, dict):
        return {str(key): item for key, item in value.items() if item is not None}
    return value


def _json_scalar(value: object) -> object:
    """Convert a value of a type that JSON lacks, such as a date, a UUID or a decimal number."""
    if isinstance(value, bytes):  # Some programs do not mark their text columns as text.
        return value.decode(errors="surrogateescape")
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_json_scalar)


def _cell_of(value: object, float_bits: int) -> str:
    """Return the text that a CSV file would hold for a value."""
    if isinstance(value, float) and not abs(value) < _FIRST_INEXACT[float_bits]:
        # The exponent lets the sheet's reader see that an id has lost digits.
        return "" if math.isnan(value) else f"{value:.16e}"
    return plain_cell_of(value)
