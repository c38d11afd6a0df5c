"""This module packs decisions and their log-odds into fixed-width rows, and unpacks them."""

from dataclasses import dataclass, fields
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fairplay.detection.data.decisions import Decisions, Inputs
from fairplay.detection.null_model.folding import HONEST, count_folds
from fairplay.detection.null_model.logits import LOGITS
from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.detection.null_model.player_effects import effect_design
from fairplay.detection.stats.arrays import Floats, Ints, ranges
from fairplay.detection.stats.logistic import Design

# These chances have a column for each seat. Each is stored in one byte, in 127ths.
_PARTS = dict.fromkeys(("seems", "ahead", "holding"), 127)
# The table is not stored, because a sitting has only one.
_STORED = [field.name for field in fields(Decisions)][1:]
Rows = NDArray[np.void]
# The dtype of one sitting's counts of folds and other choices, by bin of hand strength.
FOLD_COUNTS = np.dtype(("<u2", len(HONEST)))


@cache
def row_type(width: int) -> np.dtype[np.void]:
    """Return the type of a stored row. ``width`` is `SiteArrays.width`."""
    return np.dtype(
        [
            ("move", "<i4"),
            *((name, "i1") for name in ("seat", "choice", "size_class", "shown_class", "seated")),
            *((name, "<i2") for name in ("round", "rivals", "raisers", "acted")),
            *((name, "i1") for name in ("bettor", "last_digit", "leader", "runner_up")),
            *((name, "?") for name in ("timed_out", "can_raise", "last_street", "last_round")),
            *((name, "<f2") for name in ("progress", "price", "standing", "safety", "strength")),
            *((name, "<f2") for name in ("depth", "pot_share")),
            *((name, "i1", width) for name in _PARTS),
            ("logits", "<f2", LOGITS),
        ]
    )


class DecisionStore(Protocol):
    """A store of the decisions of each *sitting*, which is one seat at one table.

    A *place* is a row of numbers that locates one sitting in the store. A store is sent to workers,
    so it must be small or refer to files.
    """

    def fetch(self, places: Ints) -> tuple[Rows, Ints]:
        """Return the rows of the sittings at these places, and the number of rows of each."""


@dataclass(frozen=True, slots=True)
class MemoryStore:
    """A store in memory. A place is two numbers: a sitting's first row, and its count of rows."""

    rows: Rows

    def fetch(self, places: Ints) -> tuple[Rows, Ints]:
        return self.rows[ranges(places[:, 0], places.sum(1))], places[:, 1]


class Play(NamedTuple):
    """One player's decisions at some tables, which ``decisions.table`` numbers from 0."""

    decisions: Decisions
    design: Design


def pack(decisions: Decisions, inputs: Inputs, model: ChoiceNetwork) -> tuple[Ints, Rows]:
    """Return the table and the stored row of each decision that the network can judge."""
    width = decisions.ahead.shape[1]
    rows = np.empty(len(decisions), row_type(width))
    for name in _STORED:
        values = getattr(decisions, name)
        rows[name] = np.rint(values * _PARTS[name]) if name in _PARTS else values
    rows["logits"] = model.logits(inputs.values)
    keep = np.isin(inputs.setting, model.settings)
    return (decisions.table, rows) if keep.all() else (decisions.table[keep], rows[keep])


def folds_by_sitting(rows: Rows, sitting: Ints, sittings: int) -> Ints:
    """Return `count_folds` for each sitting. These counts fit in memory for a whole site."""
    columns = (rows[name] for name in ("choice", "price", "strength", "safety"))
    return count_folds(sitting, sittings, *columns).astype(FOLD_COUNTS.base)


def unpack(rows: Rows, counts: Ints, knots: Floats) -> Play:
    """Turn stored rows back into decisions. ``counts`` has the number of rows of each sitting."""

    def column(name: str) -> NDArray[np.generic]:
        if name in _PARTS:
            return rows[name].astype(np.float32) / np.float32(_PARTS[name])
        # Half precision saves disk space, but is slow to compute with.
        return rows[name].astype(np.float32 if rows[name].dtype.kind == "f" else rows[name].dtype)

    table = np.repeat(np.arange(len(counts)), counts)
    decisions = Decisions(table, *(np.asarray(column(name)) for name in _STORED))
    logits = np.ascontiguousarray(rows["logits"].T, np.float32)
    return Play(decisions, effect_design(decisions, logits, knots))
