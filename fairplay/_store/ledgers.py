"""The tables that a scan rated, kept in the home so that a decision can fold them again."""

from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import Connection, func, select

from fairplay._rating.ledger import Ledger, ledger_of
from fairplay._settings import RatingSettings
from fairplay._store.frames import read_frames
from fairplay._store.schema import scans, site, tables

_TEXTS = ("table_ids", "games", "accounts")


@dataclass(frozen=True, slots=True)
class Basis:
    """What a scan rated: the stored tables up to ``last_row``, under these settings."""

    scan: int
    files: str
    last_row: int
    rating: RatingSettings

    def as_json(self) -> dict[str, Any]:
        return {"files": self.files, "last_row": self.last_row, "rating": self.rating.model_dump()}


def published_basis(tx: Connection, settings: RatingSettings) -> Basis | None:
    """None before the first scan. ``settings`` stand in where a scan did not record its own."""
    scan = tx.execute(select(scans.c.id, scans.c.started_at, scans.c.basis).join(site)).first()
    if scan is None:
        return None
    if scan.basis is None:
        seen = select(func.max(tables.c.id)).where(tables.c.imported_at <= scan.started_at)
        return Basis(scan.id, "", tx.scalar(seen) or 0, settings)
    rating = RatingSettings.model_validate(scan.basis["rating"])
    return Basis(scan.id, scan.basis["files"], scan.basis["last_row"], rating)


def ledger_path(home: Path, name: str) -> Path:
    return home / "cache" / "ledgers" / f"{name}.parquet"


def write_ledger(file: BinaryIO, ledger: Ledger) -> None:
    """As one row, whose cells are the ledger's arrays."""
    cells = {}
    for name in (field.name for field in fields(Ledger)):
        values = pa.array(getattr(ledger, name), pa.large_string() if name in _TEXTS else None)
        values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        cells[name] = pa.LargeListArray.from_arrays([0, len(values)], values)
    pq.write_table(pa.table(cells), file, use_dictionary=False, write_page_checksum=True)


def read_ledger(tx: Connection, home: Path, basis: Basis) -> Ledger:
    """From the home, or more slowly from the database if that file is missing or damaged."""
    try:
        return _read_file(ledger_path(home, basis.files))
    except (OSError, KeyError, pa.ArrowException):
        return ledger_of(*read_frames(tx, basis.last_row))


@lru_cache(maxsize=1)  # A name is never used twice.
def _read_file(path: Path) -> Ledger:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        row = file.read()
    cells = {field.name: row[field.name][0].values for field in fields(Ledger)}
    arrays: dict[str, Any] = {
        name: pd.Index(cell.to_pandas()) if name in _TEXTS else cell.to_numpy().copy()
        for name, cell in cells.items()
    }
    return Ledger(**arrays)
