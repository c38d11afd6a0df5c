"""This module caches the tables that a scan rated, so that ratings can be recomputed quickly.

A *ledger* holds the players and ranks of rated tables, in order of time. Tables that are older than
the detection window are written once, in ledgers called *segments*. Each scan adds one ledger with
the remaining tables, and a *checkpoint*, which has the ratings at the end of the last segment. The
argument ``files`` is the name under which a scan saved its ledger and its checkpoint.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from sqlalchemy import Connection

from fairplay.rating.elo import Floats
from fairplay.rating.ledger import Ints, Ledger, joined, ledger_of
from fairplay.store.cache import keys
from fairplay.store.cache.files import (
    DamagedCacheError,
    cache_folder,
    read_value,
    sweep,
    write_value,
)
from fairplay.store.cache.parquet_files import (
    list_column,
    list_lengths,
    list_values,
    read_parquet,
    write_parquet,
)
from fairplay.store.frames import read_frames
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.voids import read_void_changes


@dataclass(frozen=True, slots=True)
class Segment:
    """A segment has the rated tables that ended before ``until`` and are in no earlier segment."""

    name: str
    until: int
    tables_before: int  # This counts all tables, rated or not, that ended before ``until``.


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """A checkpoint has each player's rating and table count at the end of the last segment.

    ``terms`` is a cache key of the settings and decisions that produced those ratings.
    """

    segments: list[Segment]
    terms: str
    games: list[str]  # This field and the following ones have one item for each player.
    accounts: list[str]
    rating: Floats
    finished: Ints


def write_ledger(home: Path, name: str, ledger: Ledger) -> None:
    columns = {
        "table_id": pa.array(ledger.table_ids, pa.large_string()),
        "ended_at": ledger.ended_at,
        "player": list_column(ledger.first_seat, ledger.player),
        "rank": list_column(ledger.first_seat, ledger.rank),
    }
    players = msgspec.json.encode([ledger.games.tolist(), ledger.accounts.tolist()])
    write_parquet(_ledger_path(home, name), columns, players=players)


def write_checkpoint(home: Path, files: str, checkpoint: Checkpoint) -> None:
    write_value(_checkpoint_path(home, files), checkpoint)


def read_checkpoint(home: Path, files: str) -> Checkpoint | None:
    return read_value(_checkpoint_path(home, files), Checkpoint)


def has_ledger(home: Path, name: str) -> bool:
    return _ledger_path(home, name).exists()


def read_ledgers(home: Path, names: list[str]) -> Ledger:
    """Read ledgers and join them in order.

    If one is missing or damaged, delete it and raise `DamagedCacheError`.
    """
    return joined([_read_file(_ledger_path(home, name)) for name in names])


def read_ledger(tx: Connection, home: Path, inputs: ScanInputs) -> Ledger:
    """Return the tables that a scan rated, allowing for voids and reinstatements since then.

    The ledger is read from the cache if possible, and otherwise more slowly from the database.
    """
    with suppress(OSError, DamagedCacheError):
        ledger = _read_whole(home, inputs.files)
        changes = read_void_changes(tx, inputs.scan, inputs.last_row)
        if all(void or ledger.seats_at(table_id) for table_id, void in changes.items()):
            voided = [table_id for table_id, void in changes.items() if void]
            return ledger.without(voided).without_idle_players() if voided else ledger
    return ledger_of(*read_frames(tx, inputs.last_row))


def sweep_ledgers(home: Path, files: str) -> None:
    """Delete the ledgers and checkpoints that this scan does not need."""
    checkpoint = read_checkpoint(home, files)
    segments = [segment.name for segment in checkpoint.segments] if checkpoint else []
    kept = [_checkpoint_path(home, files), *(_ledger_path(home, n) for n in (files, *segments))]
    sweep(cache_folder(home, "ledgers"), sparing={path.name for path in kept})


@lru_cache(maxsize=1)  # A name is never used twice, so the cached result cannot be stale.
def _read_whole(home: Path, files: str) -> Ledger:
    if (checkpoint := read_checkpoint(home, files)) is None:
        raise DamagedCacheError(files)
    return read_ledgers(home, [*(segment.name for segment in checkpoint.segments), files])


def _read_file(path: Path) -> Ledger:
    if (stored := read_parquet(path)) is None:
        path.unlink(missing_ok=True)
        raise DamagedCacheError(path)
    games, accounts = msgspec.json.decode(stored.metadata[b"players"])
    player = list_values(stored.table["player"])
    return Ledger(
        table_ids=pd.Index(stored.table["table_id"].to_pandas(), dtype="str").rename(None),
        ended_at=np.array(stored.table["ended_at"]),
        first_seat=np.append(0, np.cumsum(list_lengths(stored.table["player"]))),
        seat_labels=np.arange(len(player)),
        player=player,
        rank=list_values(stored.table["rank"]),
        games=pd.Index(games, dtype="str"),
        accounts=pd.Index(accounts, dtype="str"),
    )


def _ledger_path(home: Path, name: str) -> Path:
    return cache_folder(home, "ledgers") / f"{name}-v{keys.RATINGS}.parquet"


def _checkpoint_path(home: Path, files: str) -> Path:
    return cache_folder(home, "ledgers") / f"{files}-checkpoint-v{keys.RATINGS}"
