"""Decisions with the model's view of them, as fixed-width rows that can be shelved and fetched."""

from dataclasses import fields
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairplay._detect.gates import GATES
from fairplay._detect.habits import habit_design
from fairplay._detect.logistic import Design
from fairplay._detect.model import OrdinaryPlay
from fairplay._detect.seotda_game import read_spots
from fairplay._detect.spots import MOST_STANDING, QUIT, Floats, Ints, Spots
from fairplay._records.moves import Moves

# These have a column for each seat, and are kept in a byte each: as so many parts of 1.
_PARTS = {"standings": 127 // MOST_STANDING}
_PARTS |= dict.fromkeys(("ahead", "surprise", "hidden_strength", "prospects"), 127)
_STORED = [field.name for field in fields(Spots)][1:]  # All but the table.
Rows = NDArray[np.void]


@cache
def row_type(width: int) -> np.dtype[np.void]:
    """``width`` is `Site.width`."""
    return np.dtype(
        [
            ("move", "<i4"),
            *((name, "i1") for name in ("seat", "choice", "size_class", "seated", "rounds_left")),
            *((name, "<i2") for name in ("rivals", "raisers", "acted")),
            *((name, "i1") for name in ("bettor", "leader")),
            *((name, "?") for name in ("can_raise", "last_street")),
            *((name, "<f2") for name in ("progress", "pot", "strength")),
            *((name, "i1", width) for name in _PARTS),
            ("logits", "<f2", GATES),
        ]
    )


class Shelf(Protocol):
    """Holds the rows of each *sitting*: one seat at one table. It is sent to workers."""

    def fetch(self, places: Ints) -> tuple[Rows, Ints]:
        """The rows of the sittings in these places, and how many each has."""


class Play(NamedTuple):
    """One player's decisions at some tables, which ``spots.table`` numbers from 0."""

    spots: Spots
    design: Design


def pack(moves: Moves, tables: pd.DataFrame, model: OrdinaryPlay, width: int) -> tuple[Ints, Rows]:
    """The row of `Site.tables` of each decision that the model can judge, and its shelf row."""
    spots, inputs = read_spots(moves, tables, width)
    rows = np.empty(len(spots), row_type(width))
    for name in _STORED:
        values = getattr(spots, name)
        rows[name] = np.rint(values * _PARTS[name]) if name in _PARTS else values
    rows["logits"] = model.logits(inputs.values)
    keep = np.isin(inputs.setting, model.settings)
    # A line that drops may time out all evening. That counts once for a seat at a table.
    away = np.flatnonzero(keep & (spots.choice == QUIT))
    sitting = spots.table[away].astype(np.int64) * width + spots.seat[away]
    keep[np.delete(away, np.unique(sitting, return_index=True)[1])] = False
    return (spots.table, rows) if keep.all() else (spots.table[keep], rows[keep])


def unpack(rows: Rows, counts: Ints, knots: Floats) -> Play:
    def column(name: str) -> NDArray[np.generic]:
        if name in _PARTS:
            return rows[name].astype(np.float32) / np.float32(_PARTS[name])
        # Half precision saves the disk, but is slow to compute with.
        return rows[name].astype(np.float32 if rows[name].dtype.kind == "f" else rows[name].dtype)

    table = np.repeat(np.arange(len(counts)), counts)
    spots = Spots(table, *(np.asarray(column(name)) for name in _STORED))
    logits = np.ascontiguousarray(rows["logits"].T, np.float32)
    return Play(spots, habit_design(spots, logits, knots))
