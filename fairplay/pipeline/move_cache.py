"""Each batch's moves, cached in the home, and replayed again when the cache fails."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fairplay.core.errors import FairplayError
from fairplay.pipeline.workers.executors import working_through
from fairplay.records.moves import Moves, MovesRecorder
from fairplay.store.cache import keys
from fairplay.store.cache.files import cache_folder, read_value, sweep, write_value
from fairplay.store.database import in_groups
from fairplay.store.intake import read_batch_names
from fairplay.store.prepared import unpack_play
from fairplay.store.tables import StoredPlay, read_batch_contents, read_plays, read_table_plays
from fairplay.store.workspace import Workspace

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
    write_value(
        _cache_path(home, contents),
        (moves.table_ids, *map(_packed, (moves.decisions, moves.hands))),
    )


def tidy_batches(workspace: Workspace) -> None:
    """Delete the caches of other versions, and of batches that an import never got to store."""
    home, batches = workspace.home, read_batch_names(workspace.db)
    sweep(cache_folder(home, "moves"), sparing={_cache_path(home, each).name for each in batches})


def _cache_path(home: Path, contents: str) -> Path:
    return cache_folder(home, "moves") / f"{contents}-v{keys.MOVES}"


def _packed(rows: pd.DataFrame) -> bytes:
    """As a compressed Arrow stream."""
    table, sink = pa.table({name: rows[name].to_numpy() for name in rows}), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def _read_cache(home: Path, contents: str) -> Moves | None:
    stored = read_value(_cache_path(home, contents), tuple[tuple[str, ...], bytes, bytes])
    if stored is None:
        return None
    options = pa.ipc.IpcReadOptions(use_threads=False)
    parts = (pa.ipc.open_stream(part, options=options).read_all() for part in stored[1:])
    return Moves(stored[0], *(part.to_pandas(use_threads=False) for part in parts))


def _rebuild_missing(workspace: Workspace, contents: dict[int, str]) -> None:
    """When a whole cache is gone, replaying it is worth every core."""
    missing = [
        batch
        for batch, digest in contents.items()
        if not _cache_path(workspace.home, digest).exists()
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
