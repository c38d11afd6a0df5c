"""This module caches each batch's moves, and replays a batch whose file is missing or damaged."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

import seotda
from fairplay.core.errors import FairplayError
from fairplay.pipeline.workers.executors import working_through
from fairplay.records.moves import Moves, MovesRecorder
from fairplay.store.cache import keys
from fairplay.store.cache.files import cache_folder, sweep
from fairplay.store.cache.parquet_files import (
    read_parquet,
    write_parquet,
)
from fairplay.store.database import in_groups
from fairplay.store.intake import read_batch_names
from fairplay.store.prepared import unpack_play
from fairplay.store.tables import StoredPlay, read_batch_contents, read_plays, read_table_plays
from fairplay.store.workspace import Workspace

_FEW_TABLES = 40  # Replaying fewer tables than this is quicker than reading a file.
_REPLAYED_AT_ONCE = 200  # This many tables are held in memory while they are replayed.


def load_batches(workspace: Workspace, tables: pd.DataFrame) -> Iterator[Moves]:
    """Yield the moves of these rows of `read_site`'s tables, a batch at a time and in any order."""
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
        yield _require_all(_replay(plays), len(group))
    for batch in sorted(many):
        moves = _read_cache(workspace.home, contents[batch])
        if moves is None:
            moves = _replay(read_plays(workspace.db, batch))
            write_cache(workspace.home, contents[batch], moves)
        keep = np.array([table_id in wanted[batch] for table_id in moves.table_ids], np.bool_)
        yield _require_all(moves if keep.all() else moves.only(keep), len(wanted[batch]))


def _require_all(moves: Moves, tables: int) -> Moves:
    """Return the moves, or raise `FairplayError` if some tables are missing from them.

    Results from incomplete moves would otherwise be cached as if they were complete.
    """
    if len(moves.table_ids) != tables:
        raise FairplayError("a scan has regrouped the stored tables meanwhile; try again")
    return moves


def write_cache(home: Path, contents: str, moves: Moves) -> None:
    """Cache a batch under the digest of its contents. A file appears whole, or not at all."""
    if len(moves.table_ids) < _FEW_TABLES:
        return
    # Flat columns are read three times as fast as lists by table. So the decisions and the hands
    # stand side by side, and the shorter of the two is padded.
    frames = {"decisions": moves.decisions, "hands": moves.hands}
    length = max(map(len, frames.values()))
    columns = {
        f"{kind}_{name}": np.pad(rows[name].to_numpy(), (0, length - len(rows)))
        for kind, rows in frames.items()
        for name in rows
    }
    listing = msgspec.json.encode([moves.table_ids, len(moves.decisions), len(moves.hands)])
    write_parquet(_cache_path(home, contents), columns, listing=listing)


def tidy_batches(workspace: Workspace) -> None:
    """Delete the cached moves of other versions, and of batches that were never stored."""
    home, batches = workspace.home, read_batch_names(workspace.db)
    sweep(cache_folder(home, "moves"), sparing={_cache_path(home, each).name for each in batches})


def _cache_path(home: Path, contents: str) -> Path:
    return cache_folder(home, "moves") / f"{contents}-v{keys.MOVES}.parquet"


def _read_cache(home: Path, contents: str) -> Moves | None:
    """Return a batch's cached moves, or None if the file is missing or damaged."""
    if (stored := read_parquet(_cache_path(home, contents))) is None:
        return None
    table = stored.table
    table_ids, decisions, hands = msgspec.json.decode(stored.metadata[b"listing"])

    def rows(kind: str, names: Sequence[str], count: int) -> pd.DataFrame:
        columns = {name: table[f"{kind}_{name}"].to_numpy()[:count] for name in ("table", *names)}
        return pd.DataFrame(columns)

    return Moves(
        tuple(table_ids),
        rows("decisions", (*seotda.Trace.DECISION_COLUMNS, "think_ms"), decisions),
        rows("hands", seotda.Trace.HAND_COLUMNS, hands),
    )


def _rebuild_missing(workspace: Workspace, contents: dict[int, str]) -> None:
    """Replay the batches that have no cache file, on all the scan's workers."""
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
