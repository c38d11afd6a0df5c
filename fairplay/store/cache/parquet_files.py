"""This module writes and reads the Parquet files of cached moves and ledgers.

Parquet's page checksums cover neither the page headers nor the footer, where one wrong bit can
silently change what is read. The footer therefore also holds a checksum of the whole file.
"""

import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from fairplay.store.cache.files import name_in_cache, whole_file

_CHECKSUM_DIGITS = 8
_BLANK_CHECKSUM = b"0" * _CHECKSUM_DIGITS


class ParquetContents(NamedTuple):
    table: Any  # This is a `pyarrow.Table`, which has no type stubs.
    metadata: dict[bytes, bytes]


def write_parquet(path: Path, columns: dict[str, Any], **metadata: bytes) -> None:
    """Write Arrow or NumPy columns to a file that appears whole or not at all."""
    table, sink, label = pa.table(columns), pa.BufferOutputStream(), _checksum_label(path)
    options = {"compression": "zstd", "write_statistics": False, "store_schema": False}
    with pq.ParquetWriter(sink, table.schema, write_page_checksum=True, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({**metadata, "checksum": label + _BLANK_CHECKSUM})
    before, _, after = sink.getvalue().to_pybytes().rpartition(label + _BLANK_CHECKSUM)
    with whole_file(path) as file:
        file.writelines((before, label, _checksum(before, after), after))


def read_parquet(path: Path) -> ParquetContents | None:
    """Return a file's contents, or None if it is missing, damaged or a copy of another file."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    before, label, rest = data.rpartition(_checksum_label(path))
    if not label or rest[:_CHECKSUM_DIGITS] != _checksum(before, rest[_CHECKSUM_DIGITS:]):
        return None
    file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
    return ParquetContents(file.read(use_threads=False), file.metadata.metadata)


def list_column(starts: NDArray[np.integer], values: NDArray[np.integer]) -> Any:
    """Cut values into one list for each table. ``starts`` ends with the number of values."""
    return pa.LargeListArray.from_arrays(starts, values)


def list_values(column: Any) -> NDArray[Any]:
    """Return the values of all the lists of a column, one list after the other."""
    return np.array(column.combine_chunks().flatten())


def list_lengths(column: Any) -> NDArray[np.int64]:
    """Return the length of each list of a column."""
    return np.array(column.combine_chunks().value_lengths(), np.int64)


def _checksum_label(path: Path) -> bytes:
    return f"CRC-32 of {name_in_cache(path)}: ".encode()


def _checksum(before: bytes, after: bytes) -> bytes:
    """Return the checksum of the bytes before and after the labelled checksum itself."""
    return b"%08x" % zlib.crc32(after, zlib.crc32(before))
