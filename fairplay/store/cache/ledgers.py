"""The tables that a scan rated, kept so that a decision or the next scan can fold them again.

Those that are older than the window of detection are kept once, in *segments*. Each scan adds a
file with the rest, and a *checkpoint*: the ratings at the end of the last segment.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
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
from fairplay.store.frames import read_frames
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.voids import read_void_changes


class _Stored(NamedTuple):
    table_ids: list[str]
    ended_at: Ints
    first_seat: Ints
    player: Ints
    rank: Ints
    games: list[str]
    accounts: list[str]


@dataclass(frozen=True, slots=True)
class Segment:
    """It holds the rated tables that ended before ``until``, and in no earlier segment."""

    name: str
    until: int
    tables_before: int  # Rated or not, in this segment and the earlier ones.


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """``terms`` is a key of the settings and the decisions that the ratings follow from."""

    segments: list[Segment]
    terms: str
    games: list[str]  # By player, as are the rest.
    accounts: list[str]
    rating: Floats
    finished: Ints


def write_ledger(home: Path, name: str, ledger: Ledger) -> None:
    columns = ledger.ended_at, ledger.first_seat, ledger.player, ledger.rank
    players = ledger.games.tolist(), ledger.accounts.tolist()
    write_value(_path(home, name), (ledger.table_ids.tolist(), *columns, *players))


def write_checkpoint(home: Path, files: str, checkpoint: Checkpoint) -> None:
    write_value(_path(home, f"{files}-checkpoint"), checkpoint)


def read_checkpoint(home: Path, files: str) -> Checkpoint | None:
    return read_value(_path(home, f"{files}-checkpoint"), Checkpoint)


def has_ledger(home: Path, name: str) -> bool:
    return _path(home, name).exists()


def read_ledgers(home: Path, names: list[str]) -> Ledger:
    """One after the other. A damaged one is deleted, and raises `DamagedCacheError`."""
    parts: list[Ledger] = []
    for path in (_path(home, name) for name in names):
        if (stored := read_value(path, _Stored)) is None:
            path.unlink(missing_ok=True)
            raise DamagedCacheError(path)
        table_ids, games, accounts = (
            pd.Index(each, dtype="str")
            for each in (stored.table_ids, stored.games, stored.accounts)
        )
        ended_at, first_seat, player, rank = stored[1:5]
        seats = np.arange(len(player))
        parts.append(Ledger(table_ids, ended_at, first_seat, seats, player, rank, games, accounts))
    return joined(parts)


def read_ledger(tx: Connection, home: Path, basis: ScanInputs) -> Ledger:
    """Return the tables that a scan rated, allowing for voids and reinstatements since then.

    The ledger comes from the home if it can, and otherwise more slowly from the database.
    """
    with suppress(OSError, DamagedCacheError):
        ledger = _read_whole(home, basis.files)
        changes = read_void_changes(tx, basis.scan, basis.last_row)
        if all(void or ledger.seats_at(table_id) for table_id, void in changes.items()):
            voided = [table_id for table_id, void in changes.items() if void]
            return ledger.without(voided).without_idle_players() if voided else ledger
    return ledger_of(*read_frames(tx, basis.last_row))


def sweep_ledgers(home: Path, files: str) -> None:
    """Delete those that this scan does not need."""
    checkpoint = read_checkpoint(home, files)
    segments = [segment.name for segment in checkpoint.segments] if checkpoint else []
    kept = {_path(home, name).name for name in (files, f"{files}-checkpoint", *segments)}
    sweep(cache_folder(home, "ledgers"), sparing=kept)


@lru_cache(maxsize=1)  # A name is never used twice.
def _read_whole(home: Path, files: str) -> Ledger:
    if (checkpoint := read_checkpoint(home, files)) is None:
        raise DamagedCacheError(files)
    return read_ledgers(home, [*(segment.name for segment in checkpoint.segments), files])


def _path(home: Path, name: str) -> Path:
    return cache_folder(home, "ledgers") / f"{name}-v{keys.RATINGS}"
