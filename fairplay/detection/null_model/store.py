"""Decisions with the model's view of them, as fixed-width rows that can be stored and fetched."""

from dataclasses import dataclass, fields
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fairplay.detection.data.decisions import QUIT, Decisions, Inputs
from fairplay.detection.null_model.folding import HONEST, count_folds
from fairplay.detection.null_model.logits import LOGITS
from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.detection.null_model.player_effects import effect_design
from fairplay.detection.stats.arrays import Floats, Ints, ranges
from fairplay.detection.stats.logistic import Design

# These have a column for each seat, and are kept in a byte each: as so many parts of 1.
_PARTS = dict.fromkeys(("seems", "ahead", "holding"), 127)
_STORED = [field.name for field in fields(Decisions)][1:]  # All but the table.
Rows = NDArray[np.void]
FOLD_COUNTS = np.dtype(("<u2", len(HONEST)))  # Of one sitting.


@cache
def row_type(width: int) -> np.dtype[np.void]:
    """``width`` is `Site.width`."""
    return np.dtype(
        [
            ("move", "<i4"),
            *((name, "i1") for name in ("seat", "choice", "size_class", "shown_class", "seated")),
            *((name, "<i2") for name in ("round", "rivals", "raisers", "acted")),
            ("bettor", "i1"),
            *((name, "?") for name in ("can_raise", "last_street", "last_round")),
            *((name, "<f2") for name in ("progress", "price", "standing", "safety", "strength")),
            *((name, "i1", width) for name in _PARTS),
            ("logits", "<f2", LOGITS),
        ]
    )


class DecisionStore(Protocol):
    """Holds the rows of each *sitting*: one seat at one table. It is sent to workers."""

    def fetch(self, places: Ints) -> tuple[Rows, Ints]:
        """The rows of the sittings in these places, and how many each has."""


@dataclass(frozen=True, slots=True)
class MemoryStore:
    """A place is two numbers: a sitting's first row, and its count of rows."""

    rows: Rows

    def fetch(self, places: Ints) -> tuple[Rows, Ints]:
        return self.rows[ranges(places[:, 0], places.sum(1))], places[:, 1]


class Play(NamedTuple):
    """One player's decisions at some tables, which ``decisions.table`` numbers from 0."""

    decisions: Decisions
    design: Design


def pack(decisions: Decisions, inputs: Inputs, model: ChoiceNetwork) -> tuple[Ints, Rows]:
    """The row of `Site.tables` of each decision that the model can judge, and its stored row."""
    width = decisions.ahead.shape[1]
    rows = np.empty(len(decisions), row_type(width))
    for name in _STORED:
        values = getattr(decisions, name)
        rows[name] = np.rint(values * _PARTS[name]) if name in _PARTS else values
    rows["logits"] = model.logits(inputs.values)
    keep = np.isin(inputs.setting, model.settings)
    # A line that drops may time out all evening. That counts once for a seat at a table.
    away = np.flatnonzero(keep & (decisions.choice == QUIT))
    sitting = decisions.table[away].astype(np.int64) * width + decisions.seat[away]
    keep[np.delete(away, np.unique(sitting, return_index=True)[1])] = False
    return (decisions.table, rows) if keep.all() else (decisions.table[keep], rows[keep])


def folds_by_sitting(rows: Rows, sitting: Ints, sittings: int) -> Ints:
    """A summary that is small enough to keep in memory for a whole site."""
    columns = (rows[name] for name in ("choice", "price", "strength", "safety"))
    return count_folds(sitting, sittings, *columns).astype(FOLD_COUNTS.base)


def unpack(rows: Rows, counts: Ints, knots: Floats) -> Play:
    def column(name: str) -> NDArray[np.generic]:
        if name in _PARTS:
            return rows[name].astype(np.float32) / np.float32(_PARTS[name])
        # Half precision saves the disk, but is slow to compute with.
        return rows[name].astype(np.float32 if rows[name].dtype.kind == "f" else rows[name].dtype)

    table = np.repeat(np.arange(len(counts)), counts)
    decisions = Decisions(table, *(np.asarray(column(name)) for name in _STORED))
    logits = np.ascontiguousarray(rows["logits"].T, np.float32)
    return Play(decisions, effect_design(decisions, logits, knots))
