"""Each batch's moves, cached as Parquet in the home, and replayed again when the cache fails."""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairplay._errors import FairplayError
from fairplay._records.moves import ROWS_VERSION, Moves, MovesRecorder
from fairplay._scan.files import clear, whole_file
from fairplay._scan.sources import source_digest
from fairplay._scan.workers import working_through
from fairplay._scan.workspace import Workspace
from fairplay._store.database import in_groups
from fairplay._store.intake import read_batch_names
from fairplay._store.prepared import unpack_play
from fairplay._store.tables import StoredPlay, read_batch_contents, read_plays, read_table_plays

_REPLAY_VERSION = source_digest("_records/moves.py")
_PARTS = ("decisions", "hands")
_FEW_TABLES = 40  # So few are replayed sooner than their batch's file is read.
_REPLAYED_AT_ONCE = 200


def load_batches(workspace: Workspace, tables: pd.DataFrame) -> Iterator[Moves]:
    """The moves of those rows of `read_site`'s tables that have any, a batch at a time.

    They come in no particular order.
    """
    wanted: dict[int, set[str]] = {}
    played = tables[tables["batch"].notna()]
    batch_of = dict(zip(played["table_id"].tolist(), played["batch"].tolist(), strict=True))
    for table_id, batch in batch_of.items():
        wanted.setdefault(batch, set()).add(table_id)
    few = [table_id for ids in wanted.values() if len(ids) < _FEW_TABLES for table_id in ids]
    many = [batch for batch, ids in wanted.items() if len(ids) >= _FEW_TABLES]
    contents = read_batch_contents(workspace.db, many)
    _rebuild_missing(workspace, contents)
    for group in in_groups(few, _REPLAYED_AT_ONCE):
        plays = read_table_plays(workspace.db, {name: batch_of[name] for name in group})
        yield _all_of(_replay(plays), len(group))
    for batch in sorted(many):
        moves = _read_cache(workspace.home, contents[batch])
        if moves is None:
            moves = _replay(read_plays(workspace.db, batch))
            write_cache(workspace.home, contents[batch], moves)
        keep = np.array([table_id in wanted[batch] for table_id in moves.table_ids], np.bool_)
        yield _all_of(moves if keep.all() else moves.only(keep), len(wanted[batch]))


def _all_of(moves: Moves, tables: int) -> Moves:
    """What is derived from too few moves would be cached as if it came from all."""
    if len(moves.table_ids) != tables:
        raise FairplayError("a scan has regrouped the stored tables meanwhile; try again")
    return moves


def write_cache(home: Path, contents: str, moves: Moves) -> None:
    """Cache a batch under the digest of its contents. A file appears whole, or not at all."""
    if len(moves.table_ids) < _FEW_TABLES:
        return
    table_ids = json.dumps(moves.table_ids).encode()
    for part in _PARTS:
        path, rows = _cache_path(home, contents, part), getattr(moves, part)
        notes = {b"table_ids": table_ids, b"checksum": _checksum(path, table_ids, rows)}
        columns = pa.table({name: rows[name].to_numpy() for name in rows}, metadata=notes)
        with whole_file(path) as file:
            pq.write_table(columns, file, compression="zstd", write_statistics=False)


def tidy_batches(workspace: Workspace) -> None:
    """Delete the caches of other code, and of batches that an import never got to store."""
    home, batches = workspace.home, read_batch_names(workspace.db)
    current = {_cache_path(home, contents, part).name for contents in batches for part in _PARTS}
    clear(_cache_folder(home), sparing=current)


def _cache_folder(home: Path) -> Path:
    return home / "cache" / "moves"


def _cache_path(home: Path, contents: str, part: str) -> Path:
    return _cache_folder(home) / f"{contents}-v{ROWS_VERSION}-{_REPLAY_VERSION}.{part}.parquet"


def _checksum(path: Path, table_ids: bytes, rows: pd.DataFrame) -> bytes:
    # Parquet's own checksums cover neither a file's footer nor its being under the right name.
    total = zlib.crc32(f"{path.name} {list(rows.columns)}".encode() + table_ids)
    for name in rows:
        total = zlib.crc32(rows[name].to_numpy().tobytes(), total)
    return str(total).encode()


def _read_cache(home: Path, contents: str) -> Moves | None:
    parts = []
    for part in _PARTS:
        path = _cache_path(home, contents, part)
        try:
            columns = pq.ParquetFile(pa.BufferReader(path.read_bytes())).read(use_threads=False)
            notes, rows = columns.schema.metadata or {}, columns.to_pandas(use_threads=False)
            if notes[b"checksum"] != _checksum(path, notes[b"table_ids"], rows):
                return None
        except (OSError, ValueError, KeyError, pa.ArrowException):
            return None
        parts.append(rows)
    return Moves(tuple(json.loads(notes[b"table_ids"])), *parts)


def _rebuild_missing(workspace: Workspace, contents: dict[int, str]) -> None:
    """When a whole cache is gone, replaying it is worth every core."""
    missing = [
        batch
        for batch, digest in contents.items()
        if not all(_cache_path(workspace.home, digest, part).exists() for part in _PARTS)
    ]
    plays = (read_plays(workspace.db, batch) for batch in missing)
    with working_through(_replay, plays, workspace.settings.scan.processes) as replayed:
        for batch, (_, moves) in zip(missing, replayed, strict=True):
            write_cache(workspace.home, contents[batch], moves)


def _replay(plays: list[StoredPlay]) -> Moves:
    recorder = MovesRecorder()
    for play in plays:
        recorder.replay(unpack_play(play.packed), play.seats)
        recorder.keep(play.table_id)
    return recorder.moves()
