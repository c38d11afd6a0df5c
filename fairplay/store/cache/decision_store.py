"""Every decision with the model's view of it, in files that are read a sitting at a time.

Detection follows players, while tables arrive by time. Rather than sort a whole site by player,
each sitting is a block of its own, and a last block has their folds. Arrow IPC will not do: it has
no checksums, and the header of a record batch is larger than most sittings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise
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

_TABLES_IN_A_FILE = 1000  # About: a service that is sent tables one by one makes tiny batches.


@dataclass(frozen=True, slots=True)
class FileStore:
    """A place is four numbers: the file, and its block's entry in that file's index."""

    folder: Path
    names: Sequence[str]
    width: int

    def fetch(self, places: Ints) -> tuple[Rows, Ints]:
        parts, row = [], row_type(self.width)
        for number, sittings in groupby(places.tolist(), key=lambda place: place[0]):
            parts += read_blocks(f"{self.folder}/{self.names[number]}", (s[1:] for s in sittings))
        return np.frombuffer(b"".join(parts), row), places[:, 2] // row.itemsize


def fill_store(
    folder: Path, site: SiteArrays, model: ChoiceNetwork, load: MovesLoader, mapper: Mapper
) -> tuple[FileStore, Ints, Ints]:
    """Make the files that are missing. Gives the store, and each seat's place and folds."""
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
    """Whole batches, by when they were stored, so that a table coming or going changes one file."""
    tables = site.tables[["batch", "row"]].iloc[site.with_moves]
    file = tables.groupby("batch")["row"].transform("max").to_numpy(np.int64) // _TABLES_IN_A_FILE
    order = np.argsort(file, kind="stable")
    return np.split(site.with_moves[order], np.flatnonzero(np.diff(file[order])) + 1)


def _write(model: ChoiceNetwork, width: int, task: tuple[Path, pd.DataFrame, list[Moves]]) -> Index:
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
