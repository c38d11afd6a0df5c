"""This module stores every betting decision with its log-odds, in files that are read in blocks.

Each block holds one *sitting*, which is one player's decisions at one table. Detection reads all
the decisions of a player, but tables arrive in order of time. With a block for each sitting, the
whole site need not be sorted by player. The last block of a file holds the fold counts of each
seat.

Arrow IPC would not do: it has no checksums, and the header of a record batch is larger than most
sittings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from fairplay.detection.data.seotda_game import read_decisions
from fairplay.detection.data.site import MovesLoader, SiteArrays
from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.detection.null_model.store import FOLD_COUNTS, Rows, folds_by_sitting, pack, row_type
from fairplay.detection.runner import Mapper
from fairplay.detection.stats.arrays import Ints
from fairplay.records.moves import Moves
from fairplay.store.cache.files import Index, read_blocks, read_index, write_blocks
from fairplay.store.cache.keys import key_of

# A file has about this many tables. One file for each batch would not do, because a service that is
# sent tables one by one makes tiny batches.
_TABLES_IN_A_FILE = 1000


@dataclass(frozen=True, slots=True)
class FileStore:
    """This class reads stored decisions from files.

    Each row of ``places`` locates one sitting by four numbers: the file's number, and the block's
    offset, size and checksum.
    """

    folder: Path
    names: Sequence[str]
    width: int

    def fetch(self, places: Ints) -> tuple[Rows, Ints]:
        # Each sitting is read once however often it is wanted, and each file is opened once.
        # An empty block starts where the next one does, so the size is a part of the key.
        key = (places[:, 0].astype(np.int64) << 32 | places[:, 1]) << 1 | (places[:, 2] > 0)
        _, first, which = np.unique(key, return_index=True, return_inverse=True)
        blocks, row = [], row_type(self.width)
        for number, sittings in groupby(places[first].tolist(), key=itemgetter(0)):
            blocks += read_blocks(f"{self.folder}/{self.names[number]}", (s[1:] for s in sittings))
        body = b"".join([blocks[i] for i in which.tolist()])
        return np.frombuffer(body, row), places[:, 2] // row.itemsize


def fill_store(
    folder: Path, site: SiteArrays, model: ChoiceNetwork, load: MovesLoader, mapper: Mapper
) -> tuple[FileStore, Ints, Ints]:
    """Write the files that are missing.

    Return the store, the location of each seat's block (see `FileStore`), and each seat's fold
    counts.
    """
    groups = _groups(site)
    names = [key_of(site.digest[tables].tobytes()) for tables in groups]
    places, missing = np.zeros((len(site.player), 4), np.uint32), []
    folds = np.zeros((len(site.player), *FOLD_COUNTS.shape), np.uint16)

    def place(i: int, index: Index) -> None:
        seats, [last] = site.seats_at(groups[i]), read_blocks(str(folder / names[i]), index[-1:])
        places[seats], folds[seats] = (
            np.insert(index[:-1], 0, i, 1),
            np.frombuffer(last, FOLD_COUNTS),
        )

    def task(i: int) -> tuple[Path, pd.DataFrame, list[Moves]]:
        tables = site.tables.iloc[groups[i]]
        return folder / names[i], tables[["table_id", "seats", "cash", "rounds"]], [*load(tables)]

    for i, name in enumerate(names):
        if (index := read_index(folder / name)) is None:
            missing.append(i)
        else:
            place(i, index)
    made = mapper(partial(_write, model, site.width), map(task, missing))
    for i, index in zip(missing, made, strict=True):
        place(i, index)
    return FileStore(folder, names, site.width), places, folds


def _groups(site: SiteArrays) -> list[Ints]:
    """Return the tables of each file.

    A file holds whole batches in the order in which they were stored, so a table that is added or
    removed changes only one file.
    """
    tables = site.tables[["batch", "row"]].iloc[site.with_moves]
    file = tables.groupby("batch")["row"].transform("max").to_numpy(np.int64) // _TABLES_IN_A_FILE
    order = np.argsort(file, kind="stable")
    return np.split(site.with_moves[order], np.flatnonzero(np.diff(file[order])) + 1)


def _write(model: ChoiceNetwork, width: int, task: tuple[Path, pd.DataFrame, list[Moves]]) -> Index:
    """Write the file for some tables, in a worker, and return its index."""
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
    ends = np.cumsum(np.bincount(sitting, minlength=first_seat[-1])) * rows.itemsize
    blocks = [body[start:end] for start, end in pairwise([0, *ends.tolist()])]
    return write_blocks(path, [*blocks, folds_by_sitting(rows, sitting, len(ends)).tobytes()])
