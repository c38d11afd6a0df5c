"""The shelf: every decision with the model's view of it, in files read a sitting at a time.

Detection follows players, while tables arrive by time. Rather than sort a whole site by player,
each file keeps a sitting's rows together, and its head says how many there are of each.
"""

import hashlib
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from fairplay._detect.data.seotda_game import read_decisions
from fairplay._detect.data.site import MovesLoader, Site
from fairplay._detect.honest.network import OrdinaryPlay
from fairplay._detect.honest.store import Rows, pack, row_type
from fairplay._detect.runner import Mapper
from fairplay._detect.stats.arrays import Ints
from fairplay._records.moves import Moves
from fairplay._scan.files import whole_file

_TABLES_IN_A_FILE = 1000  # At least: a service that is sent tables one by one makes tiny batches.
_HEAD = np.dtype([("rows", "<u4"), ("checksum", "<u4")])
_TO_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class DamagedShelfError(Exception):
    """Its one argument is the file, which must be made again."""


@dataclass(frozen=True, slots=True)
class FileShelf:
    """A place is four numbers: the file, the offset, the count of rows and their checksum."""

    folder: Path
    names: Sequence[str]
    width: int

    def fetch(self, places: Ints) -> tuple[Rows, Ints]:
        parts, row = [], row_type(self.width)
        for number, sittings in groupby(places.tolist(), key=lambda place: place[0]):
            path = f"{self.folder}/{self.names[number]}"
            try:
                file = os.open(path, _TO_READ)  # A file object costs more than the reading does.
            except FileNotFoundError:
                raise DamagedShelfError(path) from None
            try:
                for _, offset, rows, checksum in sittings:
                    os.lseek(file, offset, os.SEEK_SET)
                    parts.append(os.read(file, rows * row.itemsize))
                    if zlib.crc32(parts[-1]) != checksum:
                        raise DamagedShelfError(path)
            finally:
                os.close(file)
        return np.frombuffer(b"".join(parts), row), places[:, 2]


def stock_shelf(
    folder: Path, site: Site, model: OrdinaryPlay, load: MovesLoader, mapper: Mapper
) -> tuple[FileShelf, Ints]:
    """Make the files that are missing. Gives the shelf, and the place of each seat of the site."""
    groups = list(_groups(site))
    names = [hashlib.sha256(site.stamp[tables].tobytes()).hexdigest()[:24] for tables in groups]
    seats = [site.seats_at(tables) for tables in groups]
    heads = [_read_head(folder / name, len(own)) for name, own in zip(names, seats, strict=True)]
    missing = [i for i, head in enumerate(heads) if head is None]

    def task(i: int) -> tuple[Path, pd.DataFrame, list[Moves]]:
        tables = site.tables.iloc[groups[i]]
        return (
            folder / names[i],
            tables[["table_id", "seats", "cash", "rounds"]],
            list(load(tables)),
        )

    write = partial(_write, model, site.width)
    made = dict(zip(missing, mapper(write, map(task, missing)), strict=True))
    places = np.zeros((len(site.player), 4), np.uint32)
    for i, stored in enumerate(heads):
        head = made[i] if stored is None else stored
        sizes = head["rows"].astype(np.int64) * row_type(site.width).itemsize
        offsets = _head_size(len(head)) + np.cumsum(sizes) - sizes
        places[seats[i]] = np.stack(
            np.broadcast_arrays(i, offsets, head["rows"], head["checksum"]), 1
        )
    return FileShelf(folder, names, site.width), places


def _groups(site: Site) -> Iterator[Ints]:
    """Whole batches, in order of import, so that new tables change only the last file."""
    batch = site.tables["batch"].iloc[site.with_moves].to_numpy(np.int64)
    order, start = np.argsort(batch, kind="stable"), 0
    for end in np.cumsum(np.unique(batch, return_counts=True)[1]).tolist():
        if end - start >= _TABLES_IN_A_FILE or end == len(order):
            yield np.sort(site.with_moves[order[start:end]])
            start = end


def _head_size(sittings: int) -> int:
    return sittings * _HEAD.itemsize + 4


def _sealed(head: bytes, path: Path) -> bytes:
    return head + zlib.crc32(head + path.name.encode()).to_bytes(4)


def _read_head(path: Path, sittings: int) -> Rows | None:
    try:
        with path.open("rb") as file:
            sealed = file.read(_head_size(sittings))
    except FileNotFoundError:
        return None
    whole = len(sealed) == _head_size(sittings) and sealed == _sealed(sealed[:-4], path)
    return np.frombuffer(sealed[:-4], _HEAD) if whole else None


def _write(model: OrdinaryPlay, width: int, task: tuple[Path, pd.DataFrame, list[Moves]]) -> Rows:
    path, tables, batches = task
    tables = tables.reset_index(drop=True)
    by_id = pd.Index(tables["table_id"])
    packed = [
        pack(
            *read_decisions(m, tables.iloc[by_id.get_indexer(pd.Index(m.table_ids))], width), model
        )
        for m in batches
    ]
    table, rows = (np.concatenate(part) for part in zip(*packed, strict=True))
    first_seat = np.append(0, np.cumsum(tables["seats"]))
    sitting = first_seat[table] + rows["seat"]
    body = rows.view(f"V{rows.itemsize}")[np.argsort(sitting, kind="stable")].tobytes()

    head = np.zeros(first_seat[-1], _HEAD)
    head["rows"] = np.bincount(sitting, minlength=len(head))
    ends = (np.cumsum(head["rows"]) * rows.itemsize).tolist()
    head["checksum"] = [zlib.crc32(body[a:b]) for a, b in zip([0, *ends], ends, strict=False)]
    with whole_file(path) as file:
        file.write(_sealed(head.tobytes(), path))
        file.write(body)
    return head
